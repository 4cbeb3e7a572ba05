import uuid
from typing import Any, Self, TypeVar

from django.contrib.auth.models import AbstractUser, AnonymousUser
from django.db import models
from django.urls import reverse

NAME_LENGTH = 200
Row = TypeVar("Row", bound=models.Model)


class User(AbstractUser):
    pass


class Role(models.TextChoices):
    """Each may do all that those above it may."""

    VIEWER = "viewer", "Viewer: reads"
    REVIEWER = "reviewer", "Reviewer: also comments and corrects"
    EDITOR = "editor", "Editor: also uploads, runs jobs and shares"
    OWNER = "owner", "Owner: also manages members"

    def includes(self, other: "Role") -> bool:
        return Role.values.index(self) >= Role.values.index(other)


class ProjectQuerySet(models.QuerySet["Project"]):
    def visible_to(self, user: User | AnonymousUser) -> Self:
        """The one rule of who sees what. Every page, API call and file goes through it."""
        return self.filter(members=user) if user.is_authenticated else self.none()


class Project(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=NAME_LENGTH)
    members = models.ManyToManyField(User, related_name="projects", through="Membership")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = ProjectQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("recordings", args=[self.pk])

    def admit(self, user: User, role: str) -> None:
        """Someone who is a member already keeps their role."""
        self.members.add(user, through_defaults={"role": role})


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role, default=Role.VIEWER)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_each")]

    def __str__(self) -> str:
        return f"{self.user}, {self.role} of {self.project}"


class Binned(models.Model):
    """Hides a row of any app. Rows that were deleted together have the same `with_id`."""

    object_id = models.UUIDField(primary_key=True)
    project = models.ForeignKey(Project, models.CASCADE, related_name="binned")
    kind = models.CharField(max_length=50)
    name = models.CharField(max_length=NAME_LENGTH)
    with_id = models.UUIDField(db_index=True)
    deleted_by = models.ForeignKey(User, models.SET_NULL, null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name


class OwnedQuerySet(models.QuerySet[Row]):
    def visible_to(self, user: User | AnonymousUser) -> Self:
        return self.filter(project__in=Project.objects.visible_to(user))


class _OutsideTheBin(models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        return super().get_queryset().exclude(pk__in=Binned.objects.values("pk"))


OwnedManager = _OutsideTheBin.from_queryset(OwnedQuerySet)


class Owned(models.Model):
    """Anything that belongs to a project."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="%(class)ss")
    name = models.CharField(max_length=NAME_LENGTH)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    objects = OwnedManager()

    class Meta:
        abstract = True
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse(self.kind, args=[self.pk])

    @property
    def kind(self) -> str:
        return str(self._meta.model_name)


class Tag(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="tags")
    object_id = models.UUIDField(db_index=True)
    name = models.CharField(max_length=50)

    class Meta:
        ordering = ["name"]
        indexes = [models.Index(fields=["project", "name"])]

    def __str__(self) -> str:
        return self.name


class Invitation(models.Model):
    """A link that works once. Without a project, it creates the installation's first account."""

    token_hash = models.CharField(max_length=64, unique=True)
    project = models.ForeignKey(Project, models.CASCADE, null=True)
    role = models.CharField(max_length=10, choices=Role, default=Role.VIEWER)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Invitation to {self.project or 'the first account'}"


class Token(models.Model):
    """Lets a script act as its user."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=NAME_LENGTH)
    token_hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name


class Notice(models.Model):
    """Something that a member should be told."""

    user = models.ForeignKey(User, models.CASCADE, related_name="notices")
    project = models.ForeignKey(Project, models.CASCADE)
    object_id = models.UUIDField(db_index=True)
    text = models.TextField()
    page = models.TextField()
    is_read = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = OwnedQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        indexes = [models.Index(fields=["user", "is_read"])]

    def __str__(self) -> str:
        return self.text

    @classmethod
    def send(cls, user: User, about: Any, text: str, page: str = "") -> None:
        page = page or about.get_absolute_url()
        user.notices.create(project_id=about.project_id, object_id=about.pk, text=text, page=page)


class AuditEntry(models.Model):
    """Holds names as text, so that it outlives the people and things that it names."""

    class Action(models.TextChoices):
        VIEWED = "viewed"
        CHANGED = "changed"
        EXPORTED = "exported"
        SHARED = "shared"

    project = models.ForeignKey(Project, models.PROTECT, related_name="audit")
    who = models.CharField(max_length=NAME_LENGTH)
    action = models.CharField(max_length=10, choices=Action)
    name = models.CharField(max_length=NAME_LENGTH)
    object_id = models.UUIDField(db_index=True)
    detail = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created_at"]
        indexes = [models.Index(fields=["project", "-created_at"])]

    def __str__(self) -> str:
        return f"{self.who} {self.action} {self.name}"
