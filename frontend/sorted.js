/**
 * The index of the value nearest to `wanted`.
 * @param {ArrayLike<number>} ascending
 * @param {number} wanted
 */
export function nearest(ascending, wanted) {
  let [low, high] = [0, ascending.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (ascending[middle] <= wanted) low = middle;
    else high = middle;
  }
  return wanted - ascending[low] <= ascending[high] - wanted ? low : high;
}
