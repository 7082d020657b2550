"""Which examples are held out. A family is never divided, and none moves into that set."""

from collections import Counter, defaultdict

from django.db import transaction

from webapp.common.rows import update_rows
from webapp.labelling.models import ANSWERED, Example, Split
from webapp.taxonomy.services import locked

HELD_OUT_SHARE = 0.2


@transaction.atomic
def assign_splits(facet_id: int) -> None:
    """Holds a new family out when its label can spare it, so a label's first four always train."""
    examples = Example.objects.filter(facet=facet_id)
    waiting = examples.filter(split="", answer__in=ANSWERED, family__isnull=False)
    if not waiting.exists():
        return
    locked(facet_id)
    families: dict[int | None, list[tuple[int, int | None]]] = defaultdict(list)
    for pk, family, label in sorted(waiting.values_list("pk", "family", "label")):
        families[family].append((pk, label))
    relatives = examples.filter(family__in=waiting.values("family")).exclude(split="")
    settled = dict(sorted(relatives.values_list("family", "split"), reverse=True))
    total, held_out = Counter[int | None](), Counter[int | None]()
    for key in {label for members in families.values() for _, label in members}:
        answered = examples.filter(answer__in=ANSWERED, label=key)
        total[key] = answered.exclude(split="").count()
        held_out[key] = answered.filter(split=Split.HELD_OUT).count()

    rows = []
    for family, members in families.items():
        labels = Counter(label for _, label in members)
        total.update(labels)
        can_spare = all(
            held_out[k] + n <= HELD_OUT_SHARE * total[k] + 1e-9 for k, n in labels.items()
        )
        split = settled.get(family) or (Split.HELD_OUT if can_spare else Split.TRAIN)
        held_out.update(labels if split == Split.HELD_OUT else {})
        rows += [(str(split), pk) for pk, _ in members]
    update_rows(Example, ["split"], rows)


def reunite_families(facet_id: int) -> None:
    """A new example can join two families that were on different sides. Both then train."""
    examples = Example.objects.filter(facet=facet_id)
    training = examples.filter(split__in=(Split.TRAIN, Split.TUNING)).values("family")
    examples.filter(split=Split.HELD_OUT, split_was_given=False, family__in=training).update(
        split=Split.TRAIN
    )
