"""Users, their roles in collections, login throttling and review leases."""

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils.translation import gettext_lazy as _


class User(AbstractUser):
    """An account. With `is_staff`, it administers the installation and every collection."""

    password_link_nonce = models.UUIDField(
        null=True, editable=False, help_text="Replacing it invalidates every password link."
    )


class Role(models.IntegerChoices):
    """A member's permission level. Each role includes the permissions of the lower ones."""

    READER = 1, _("Read-only member")
    REVIEWER = 2, _("Reviewer")
    ARCHIVIST = 3, _("Archivist")
    ADMINISTRATOR = 4, _("Administrator")


class Membership(models.Model):
    """A user's role in one collection."""

    collection = models.ForeignKey("Collection", models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)
    may_see_restricted = models.BooleanField(
        default=False, help_text="For a read-only member. Every higher role sees them."
    )

    class Meta:
        ordering = ("user__username",)
        constraints = (models.UniqueConstraint(fields=["collection", "user"], name="one_role"),)

    def __str__(self) -> str:
        return f"{self.user} as {self.get_role_display()}"


class LoginAttempt(models.Model):
    """A login attempt that has not succeeded. These rows drive the rate limit."""

    username = models.CharField(max_length=150)
    address = models.CharField(max_length=50)
    created = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return f"{self.username} from {self.address}"


class DocumentLease(models.Model):
    """Reserves a document for one reviewer until `expires_at`."""

    document = models.OneToOneField("Document", models.CASCADE, primary_key=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Document {self.pk} with {self.user}"
