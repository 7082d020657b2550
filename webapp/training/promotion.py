"""Putting a version live, and going back."""

from django.db import transaction

from webapp.accounts.models import User
from webapp.common.errors import ConflictError
from webapp.jobs.models import Job
from webapp.taxonomy.listening import load_listener
from webapp.taxonomy.loading import load_model
from webapp.taxonomy.models import Facet, ModelVersion
from webapp.taxonomy.services import go_live, locked
from webapp.training.comparing import compare


class WorseError(ConflictError):
    pass


def vet(version: ModelVersion) -> ModelVersion | None:
    """Gives the live version that it was found to be no worse than."""
    rival = Facet.objects.get(pk=version.facet_id).live_version
    if rival and rival != version and (found := compare(version, rival)).is_worse:
        raise WorseError(
            f"Version {version.number} gets {found.candidate_accuracy:.1%} of the held-out "
            f"examples right, and the live version {found.rival_accuracy:.1%}."
        )
    return rival


@transaction.atomic
def replace(*, rival: ModelVersion | None, version: ModelVersion, owner: User | None) -> Job | None:
    if locked(version.facet_id).live_version not in (rival, version):
        raise ConflictError("Another version went live meanwhile. Compare them again.")
    return go_live(facet=version.facet, version=version, owner=owner)


def promote(*, version: ModelVersion, owner: User | None, even_if_worse: bool) -> Job | None:
    """Gives the job that re-tags the library, unless the version was live already."""
    (load_listener if version.listens else load_model)(version)  # It refuses one that can't work.
    if even_if_worse:
        return go_live(facet=version.facet, version=version, owner=owner)
    return replace(rival=vet(version), version=version, owner=owner)


@transaction.atomic
def roll_back(*, facet: Facet, owner: User | None) -> Job | None:
    earlier = locked(facet.pk).previous_version
    if earlier is None:
        raise ConflictError("No version was live before this one.")
    return go_live(facet=facet, version=earlier, owner=owner)
