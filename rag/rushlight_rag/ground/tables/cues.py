"""The words that ask for a calculation, in English, German, French, Spanish and Chinese."""

from rushlight_rag.ground.wording import Phrases, stems_of


def _set(text: str) -> frozenset[str]:
    return frozenset(stems_of(text))


OPERATIONS = Phrases(
    {
        "share": "percentage of, percent of, share of, proportion of, fraction of",
        "sum": "break down, breakdown, total, totals, totalled, totaled, sum, summed, add up, added up,"
        "adds up, add together, altogether, in all, all together, combined, overall, summe, gesamt,"
        "insgesamt, gesamte, gesamten, somme, totale, suma, 总, 总共, 一共, 合计, 总计, 总和",
        "average": "average, averages, mean, avg, typical, durchschnitt, durchschnittlich, durchschnittliche,"
        "durchschnittlichen, mittelwert, moyenne, moyen, promedio, media, medio, 平均",
        "median": "median, médiane, mediana, 中位数",
        "count": "how many, number of, count, how often, how many times, wie viele, wieviele, anzahl,"
        "nombre de, combien de, combien d, cuántos, cuántas, número de, 多少个, 几个, 多少条, 多少行,"
        "多少名, 多少人, 多少笔",
        "much": "what did i spend, what did we spend, what have i spent, what have we spent, how much,"
        "wie viel, wieviel, wie hoch, combien, cuánto, cuánta, 多少",
        "highest": "highest, largest, biggest, greatest, maximum, max, top, best, peak, höchste,"
        "höchsten, größte, größten, plus élevé, plus élevée, plus grand, plus grande, plus cher,"
        "plus chère, más alto, más alta, más caro, mayor, máximo, 最高, 最大, 最贵, dearest, priciest,"
        "costliest, teuerste, teuersten, heaviest, tallest, longest, fastest, hottest, warmest, wettest,"
        "oldest, latest, newest, last",
        "lowest": "lowest, smallest, minimum, min, bottom, worst, niedrigste, niedrigsten, kleinste,"
        "kleinsten, plus bas, plus basse, plus petit, plus petite, moins cher, más bajo, más baja,"
        "más barato, menor, mínimo, 最低, 最小, 最便宜, cheapest, billigste, günstigste, lightest,"
        "shortest, slowest, coldest, driest, youngest, earliest, first",
        "most": "most, meisten, meiste, le plus, le plus de, más, 最多",
        "fewest": "least, fewest, wenigsten, le moins, le moins de, menos, 最少",
        "common": "common, commonly, frequent, frequently, often, häufigste, häufigsten",
        "distinct": "different, distinct, unique, verschiedene, différents, différentes, diferentes, 不同",
        "each": "per, for each, for every, in each, of each, each, broken down by, grouped by, pro, je,"
        "每个, 各",
        "by": "by, nach, par, por, 按",
        "who": "who, whose, wer, qui, quién, quiénes, 谁",
        "which": "which, list, show, find, welche, welcher, welches, quels, quelles, cuáles, 哪些, 哪个,列出",
    }
)
CALCULATIONS = frozenset(
    ["sum", "share", "average", "median", "count", "highest", "lowest", "most", "fewest"]
)
WHAT_ARE = (("what", "are"), ("what", "were"))

COMPARISONS = Phrases(
    {
        ">": ">, over, above, more than, greater than, higher than, larger than, bigger than, older than,"
        "after, longer than, heavier than, taller than, later than, more expensive than, exceed, exceeds,"
        "exceeded, exceeding, in excess of, über, mehr als, plus de, supérieur à, après, más de,"
        "mayor que, después de, 超过, 大于, 高于",
        ">=": ">=, ≥, at least, no less than, not less than, since, mindestens, seit, au moins, depuis,"
        "al menos, desde, 至少",
        "<": "<, under, below, less than, fewer than, lower than, smaller than, younger than,"
        "cheaper than, before, shorter than, lighter than, earlier than, prior to, unter, weniger als,"
        "vor, moins de, inférieur à, avant, menos de, menor que, antes de, 小于, 低于, 少于",
        "<=": "<=, ≤, at most, no more than, not more than, up to, until, through, höchstens, bis,"
        "au plus, hasta",
        "between": "between, from, zwischen, entre",
        "=": "=, exactly, equal to, equals",
    }
)
OPEN_ENDS = Phrases(
    {
        ">=": "or more, or higher, or above, or over, or older, or later, and above, and over, and up, 以上",
        "<=": "or less, or fewer, or lower, or below, or under, or younger, or earlier, and below,"
        "and under, 以下",
    }
)
TEMPORAL = _set(
    "after before since until through prior later earlier seit bis vor après avant depuis después antes desde"
)
RANGE_WORDS = _set("and to through until und bis et y")
NEGATIONS = Phrases(
    {
        "not": "not, non, isn't, aren't, wasn't, weren't, don't, doesn't, didn't, haven't, hasn't,"
        "except, everyone but, everything but, all but, besides,"
        "excluding, exclude, other than, apart from, outside, nicht, außer, pas, sauf, excepto,"
        "不, 除了",
        "no": "no, without, missing, blank, empty, ohne, kein, keine, sans, sin, 没有",
    }
)
NUMBER_WORDS = {
    word: number
    for number, word in enumerate(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 2)
}
ORDINALS = {word: number for number, word in enumerate(["first", "second", "third", "fourth", "fifth"], 1)}

# What a column holds, by its name and by the words that ask for it.
MEANINGS = {
    "amount": (
        _set(
            "amount total gross net subtotal revenue sales turnover value cost expense spend spent paid "
            "debit betrag umsatz"
        )
        | _set("summe kosten montant importe 额"),
        _set("amount revenue sales turnover takings income value worth cost expense expenditure spend spent")
        | _set(
            "spending money pay paid earn earned invoiced billed charged owe owed expensive cheapest "
            "costliest"
        )
        | _set(
            "betrag umsatz kosten ausgegeben ausgaben montant dépensé importe gastado gastos ventas 花 钱"
        ),
    ),
    "price": (
        _set("price cost fee rate rent preis einzelpreis prix precio 价"),
        _set(
            "price priced cost expensive cheap cheaper cheapest dearest priciest costliest teuerste teuersten"
        )
        | _set("billigste günstigste cher chère caro barato 贵 宜"),
    ),
    "pay": (
        _set("salary wage pay income earnings gehalt salaire salario sueldo"),
        _set("salary wage pay paid payroll earn earned earning earner make verdient gagne gana"),
    ),
    "quantity": (
        _set("quantity qty units pieces pcs count stock sold menge anzahl stück quantité cantidad 量"),
        _set(
            "quantity units pieces sold sell selling bought shipped produced stock verkauft vendus vendidos"
        ),
    ),
    "age": (_set("age alter âge edad"), _set("age aged old older oldest young younger youngest")),
    "weight": (_set("weight mass kg"), _set("weigh heavy heavier heaviest lighter lightest")),
    "length": (
        _set("length height duration distance hours minutes days"),
        _set("long longer longest shorter shortest tall taller tallest"),
    ),
    "speed": (_set("speed"), _set("fastest slowest")),
    "heat": (_set("temperature temp"), _set("hottest warmest coldest")),
    "rain": (_set("rain rainfall precipitation"), _set("rain wettest driest")),
    "people": (_set("population inhabitants"), _set("populous inhabitants")),
}
OF_PRICE = _set("expensive cheap costly cher chère caro")
OF_TIME = _set("latest newest last earliest first oldest youngest recent recently")
STATES = _set("overdue outstanding unpaid")
# "How much did we spend" adds up, as "how much does it cost" does not.
FLOWS = STATES | _set(
    "spend spent sold sell paid earned bought shipped produced "
    "ordered received made make worked logged invoiced billed charged donated raised won scored did stock "
    "there ausgegeben verkauft dépensé vendus gastado vendidos 花 卖"
)
OUTGOING = _set(
    "spend spent spending expense expenditure payment pay paid cost purchase expensive ausgegeben ausgaben"
)
INCOMING = _set("earn earned income receive received revenue einnahmen")
NOT_ADDITIVE = _set(
    "price rate age salary wage score rating temperature percent % average height weight preis prix"
)
IDENTIFIERS = _set("id no nr # number index code zip postcode phone rank sku ref reference version nummer 号")
QUALIFIERS = IDENTIFIERS | _set("name")
PEOPLE = _set(
    "name person people employee staff customer client member student rep salesperson seller owner author "
    "player donor contact worker user guest patient mitarbeiter kunde"
)
ROWS = _set("row entry item zeile zeilen einträge ligne fila registro 行 条 记 录")
ROW_NOUNS = ROWS | _set(
    "record line order transaction invoice payment purchase sale booking ticket expense thing time"
)
FILES = _set("file document")
PLACES_PAID = _set("payee vendor merchant shop store supplier")
KINDS = _set("category type kind")
FIGURE_NOUNS = _set("mark score grade result level reading amount rate bill")
TOTAL_LABELS = Phrases(
    {
        "total": "total, totals, subtotal, sub total, grand total, sum, overall, gesamt, summe,"
        "gesamtsumme, insgesamt, zwischensumme, gesamtbetrag, sous-total, total général, totale, totaal,"
        "suma, summa, razem, итого, всего, 合计, 总计, 小计, 合計, 小計",
        "other": "average, mean, median, avg, durchschnitt, mittelwert, moyenne, promedio, 平均",
    }
)
YES = _set("yes y true x 1 ✓ ja oui sí 是")
NO = _set("no n false 0 nein non 否")
PREPOSITIONS = _set(
    "in for on from at by with to of during für im von aus bei mit en dans pour de para con 在"
)
ARTICLES = _set("the a an our my their der die das dem den le la les el los las")
# They ask for what is not worked out here, so no part of the question is answered in their place.
BEYOND = _set(
    "difference change changed increase increased decrease decreased growth grew ratio percentage percent "
    "proportion share trend compare compared versus vs than more less between why daily weekly monthly "
    "yearly annually quarterly today yesterday week weekend next previous ago should would if deviation "
    "variance twice half minus divided predict forecast last first above below"
)
FILLERS = (
    PREPOSITIONS
    | ARTICLES
    | _set(
        "what whats s is are was were be been being am do does did have has had i we you they it its me "
        "us them those these this that there here and or also then now so as into across among within all "
        "every any please can could tell give get got know want need like calculate compute work out "
        "figure see say make made up come came comes go goes went where when how about whose whom just "
        "only ever far currently grand single individual whole entire full exact according based using "
        "table sheet spreadsheet workbook file csv xlsx excel data dataset column field document list "
        "listed recorded shown included include contain contains appear placed taken issued sent booked "
        "logged entered registered held belong located live lives living based works working worked "
        "marked mentioned one ones value number bring brought generate generated received done happen "
        "happened occur occurred took place dated named called tab log report ordered bought buy supply "
        "supplied provide provided hired joined started born signed subscribed created opened published "
        "released founded built added was wie ist sind war waren hat haben hatte hatten wurde wurden gibt "
        "es ich wir des ein eine einen einer alle aller allen und oder am zu tabelle datei bitte beträgt "
        "habe quel quelle est sont a ont y il t du des d l un une et ou tous toutes au aux tableau "
        "fichier je nous ai cuál qué es son hay tiene tienen del un una y o todos todas tabla archivo fue "
        "的 是 有 了 吗 呢 请 问 我 们 所 中 里 表 格 和 为 什 么 个 共"
    )
)
