"""The paper's labelling: seeds from the log and from lines, a random walker, and a CRF."""
