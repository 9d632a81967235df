"""An answer that code worked out, with its sources and its citations."""

from collections.abc import Sequence
from dataclasses import dataclass

from rushlight_rag.ground.cite import Citation
from rushlight_rag.ground.pieces import Piece, join_pieces, most_that_fit
from rushlight_rag.ground.shown import Limits, Shown
from rushlight_rag.ground.sources import Source


@dataclass(frozen=True)
class Statement:
    """The part of an answer that rests on one file."""

    lines: Sequence[tuple[str, Piece | None]]
    """Each with the piece that it cites."""
    pieces: Sequence[Piece] = ()
    """What its source is to hold. Of a table, the header comes first."""
    is_in_source: bool = True
    """Whether its lines go into the source, for a model that must answer in their place."""


def computed(statements: Sequence[Statement], limits: Limits, *, gap: str = "\n\n") -> Shown:
    """The answer is whole and cites each of its files whatever the budget, which limits what a model sees."""
    sourced = [statement for statement in statements if statement.pieces]
    held = [_by_need(statement) for statement in sourced]
    # Every file gets its result before any gets its rows.
    order = sorted((max(at - 1, 0), index) for index, pieces in enumerate(held) for at in range(len(pieces)))

    def sources_of(count: int) -> list[Source]:
        counts = [0] * len(held)
        for _, index in order[:count]:
            counts[index] += 1
        kept = [pieces[:count] for pieces, count in zip(held, counts, strict=True) if count]
        return [
            join_pieces(n, sorted(pieces, key=lambda p: p.kind != "line")) for n, pieces in enumerate(kept, 1)
        ]

    sources = most_that_fit(sources_of, len(order), limits) if order else []
    others = [join_pieces(n, pieces[:1]) for n, pieces in enumerate(held, 1) if n > len(sources)]
    answer, citations, remaining = "", [], iter([*sources, *others])
    for statement in statements:
        source = next(remaining, None) if statement.pieces else None
        for at, (text, piece) in enumerate(statement.lines):
            answer += ("\n" if at else gap) if answer else ""
            start, answer = len(answer), answer + text
            if source and piece and (piece.text in source.quotes or at == 0):
                quote = piece.text if piece.text in source.quotes else source.quotes[0]
                header = (
                    statement.pieces[0].text if piece.kind == "row" and piece != statement.pieces[0] else ""
                )
                citations.append(Citation(start, len(answer), source.at(quote), quote, "computed", header))
    shown = " ".join(source.text for source in sources)
    is_cut = len(sources) < len(sourced) or any(
        text not in shown for each in sourced if each.is_in_source for text, _ in each.lines
    )
    note = "The model was shown only a part of the result." if is_cut else ""
    return Shown(sources, answer, note=note, citations=tuple(citations), further_sources=others)


def _by_need(statement: Statement) -> list[Piece]:
    """The first line and what it cites; then each further line with its own; then the rest."""
    passage, pieces = statement.pieces[0].passage, list[Piece]()
    for at, (text, piece) in enumerate(statement.lines):
        pieces += [Piece.beside(passage, text)] * statement.is_in_source
        pieces += [*statement.pieces[: at == 0], *filter(None, [piece])]
    distinct = {(id(piece.passage), piece.start): piece for piece in [*pieces, *statement.pieces]}
    return list(distinct.values())
