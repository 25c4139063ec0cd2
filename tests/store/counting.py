"""A writer that competes with others, in a module that a new process can import."""

from contextlib import ExitStack, closing, suppress

from graphcore.errors import ConflictError
from graphcore.model.personal import Entity
from graphcore.model.truth import Turn
from graphcore.store.connect import open_store
from graphcore.store.interface import Changes
from tests.store.samples import turn


def count_up(store, patient_id, times):
    """Each commit adds two records named after its number, so a lost or half-seen one leaves a gap."""
    with ExitStack() as stack:
        if isinstance(store, str):
            store = stack.enter_context(closing(open_store(store)))
        seen, version = set(), None
        while times:
            if snapshot := store.read(patient_id, [Turn, Entity], version):
                seen.update(snapshot.records)
                version = snapshot.version
            count = version.number if version else 0
            assert len(seen) == 2 * count
            with suppress(ConflictError):
                store.commit(
                    patient_id, version, Changes([turn(str(count)), Entity(str(count), "x", "thing")])
                )
                times -= 1
