"""What the instructor is told about the ids in a problem set. No student's page shows it."""

from collections.abc import Iterable, Mapping, Sequence

from fairlib.grading.records import Record

Holders = Mapping[tuple[str, str], Sequence[Record]]  # (problem set, id): those marked on it
_NAMES_SHOWN = 3


def id_holders(records: Iterable[Record]) -> Holders:
    holders: dict[tuple[str, str], list[Record]] = {}
    for record in records:
        if record.marked_id:
            holders.setdefault((record.lesson, record.marked_id), []).append(record)
    return holders


def id_doubt(record: Record, holders: Holders) -> str:
    """Why a person must look at a submission's id; nothing, once they have named it."""
    doubts = [] if record.marked in record.settled else list(record.id_doubts)
    sharing = holders.get((record.lesson, record.marked_id), [])
    if len(sharing) > 1 and record.typed_id not in record.named_ids:
        names = [r.name for r in sharing[: _NAMES_SHOWN + 1] if r.student != record.student]
        more = " and others" * (len(sharing) > _NAMES_SHOWN + 1)
        doubts.insert(0, f"{', '.join(names)}{more} used the same id")
    return f"{'; '.join(doubts)}: confirm or change the id with `fairlib set-id`" if doubts else ""


def id_note(record: Record) -> str:
    """The typed id, to hold against the name that the platform gives."""
    typed = f'typed the id "{record.typed_id}"' if record.typed_id else "typed no id"
    if named := record.named_ids.get(record.typed_id):
        typed += f', and you named "{named}"'
    if record.fits_nothing:
        typed += ", whose numbers none of its answers fit"
    return typed if record.marked_id else ""
