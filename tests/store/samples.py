"""Records made from their fields' types, so that a new field is tested as soon as it is declared."""

from datetime import UTC, date, datetime

from msgspec import inspect

from graphcore.model.parse import Parse, Word
from graphcore.model.truth import Turn

NOON = datetime(2024, 3, 12, 12, 0, 0, 123456, tzinfo=UTC)
VALUES = {
    inspect.StrType: 'è "così" 🙂\n\\',
    inspect.IntType: -(2**40),
    inspect.FloatType: 0.1 + 0.2,
    inspect.BoolType: True,
    inspect.BytesType: bytes(range(256)),
    inspect.DateType: date(1899, 12, 31),
    inspect.DateTimeType: NOON,
}
EMPTY_VALUES = {inspect.StrType: "", inspect.IntType: 0, inspect.BoolType: False, inspect.BytesType: b""}

PARSE = Parse(
    model="test",
    language="it",
    words=(
        Word("Piango", 0, 6, "piangere", "VERB", {"Person": "1", "Number": "Sing"}, -1, "root"),
        Word("|", 7, 8, "|", "PUNCT", {}, 0, "punct"),
    ),
    sentences=((0, 2),),
    units=((0, 1), (1, 2)),
    vectors=bytes(range(256)) * 6,
    vector=b"\0\1",
)


def sample(kind, record_id, *, full):
    """With every field filled, or with every field as empty as its type allows."""
    fields = inspect.type_info(kind).fields
    return kind(**{field.name: _value(field.type, full) for field in fields} | {"id": record_id})


def turn(turn_id, text="Piango.", **fields):
    return Turn(turn_id, text, NOON, 0, **fields)


def _value(shape, full):
    match shape:
        case inspect.UnionType() if shape.includes_none and not full:
            return None
        case inspect.UnionType():
            return _value(next(one for one in shape.types if not isinstance(one, inspect.NoneType)), full)
        case inspect.LiteralType():
            return shape.values[-1 if full else 0]
        case inspect.VarTupleType():
            return (_value(shape.item_type, full),) * 2 if full else ()
        case inspect.TupleType():
            return tuple(_value(one, full) for one in shape.item_types)
        case inspect.StructType():
            return shape.cls(**{field.name: _value(field.type, full) for field in shape.fields})
    return (VALUES if full else VALUES | EMPTY_VALUES)[type(shape)]
