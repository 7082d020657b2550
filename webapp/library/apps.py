from django.apps import AppConfig


class LibraryConfig(AppConfig):
    name = "webapp.library"

    def ready(self) -> None:
        from webapp.jobs.registry import hides_subjects
        from webapp.library.organising import hidden_subjects

        hides_subjects(hidden_subjects)
