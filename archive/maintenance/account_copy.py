"""Copies user accounts between databases, matching them by username."""

from typing import Any

from django.contrib.auth.hashers import make_password


class AccountCopier:
    """Copies users from the database alias `source` to `target`, with the models of `apps`."""

    def __init__(self, apps: Any, source: str, target: str) -> None:
        users = apps.get_model("archive.User")._base_manager
        tokens = apps.get_model("authtoken.Token")._base_manager
        self._source_users = users.using(source)
        self._target_users = users.using(target)
        self._source_tokens = tokens.using(source)
        self._target_tokens = tokens.using(target)
        self._target_ids: dict[int, int] = {}

    def copy_into_empty_target(self) -> None:
        """Copy all users with passwords, permissions and tokens, unless the target has users."""
        if self._target_users.exists():
            return
        for fields in self._source_users.order_by("pk").values():
            self._target_users.create(**fields | {"id": None})
        for key, user_id in self._source_tokens.values_list("key", "user"):
            self._target_tokens.create(key=key, user_id=self.map_user_id(user_id))

    def find_name_conflicts(self, user_ids: Any) -> dict[int, str]:
        """Map those of `user_ids` whose username another target account has to that username.

        Two accounts are the same if their `date_joined` is equal too.
        """
        join_dates = dict(self._target_users.values_list("username", "date_joined"))
        return {
            user.pk: user.username
            for user in self._source_users.filter(pk__in=user_ids)
            if join_dates.get(user.username, user.date_joined) != user.date_joined
        }

    def map_user_id(self, source_id: int) -> int:
        """Return the target's id of a source user.

        A missing user is created with an unusable password, as a name for the history.
        """
        if source_id not in self._target_ids:
            source_user = self._source_users.get(pk=source_id)
            target_user, _ = self._target_users.get_or_create(
                username=source_user.username,
                defaults={"password": make_password(None), "date_joined": source_user.date_joined},
            )
            self._target_ids[source_id] = target_user.pk
        return self._target_ids[source_id]
