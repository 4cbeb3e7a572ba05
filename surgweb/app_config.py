from django.apps import AppConfig


class SurgwebConfig(AppConfig):
    name = "surgweb"

    def ready(self) -> None:
        """Apps send jobs through Celery's default app, so every process needs it to be ours."""
        from surgweb.celery_app import app

        app.set_default()
