"""The words that ask about whole files, in English, German, French, Spanish, Russian and Chinese."""

from rushlight_rag.ground.wording import Phrases

_FILES = (
    "files, documents, docs, notes, sources, papers, uploads, dateien, dokumente, dokumenten, unterlagen,"
    "fichiers, archivos, documentos, файлы, файлах, файлов, документы, документах, документов"
)
_FILE = (
    "file, document, doc, note, datei, dokument, dokuments, fichier, archivo, documento, файл,"
    "документ, 文件, 文档"
)
_LITTLE = (
    "the, a, an, of, in, on, for, to, at, all, any, me, my, our, your, you, i, we, us, is, are, do, does,"
    "did, can, could, would, please, there, here, this, that, these, those, it, s, so far, tell, give,"
    "der, die, das, den, dem, des, ein, eine, alle, bitte, mir, du, sie, es, im, von, ist, sind, wird,"
    "le, la, les, l, un, une, de, d, ce, ces, moi, tu, vous, est, sont, dans, el, los, las, del, una, en,"
    "este, se, в, у, тебя, вас, этот, пожалуйста, 请, 的, 了, 吗, 你, 我, 这, 个, 份, 些, 是, 里, 中,"
    "一下"
)

LISTING = Phrases(
    {
        "files": f"{_FILES}, {_FILE}, folders, subfolders",
        "asks": "which, what, list, show, name, find, how many, number of, any, where, anywhere,"
        "welche, welcher,"
        "welchem, welchen, welches, wie viele, liste, zeige, quels, quel, combien, qué, cuáles, cuántos,"
        "какие, каких, каком, сколько, 哪些, 哪个, 什么, 多少, 列出",
        "unread": "unread, unreadable, failed, not be read, not read, couldn't be read, not indexed, fail",
    }
)
KINDS = Phrases(
    {
        "pdf": "pdf, pdfs",
        "csv tsv xls xlsx xlsm xlsb ods": "spreadsheet, spreadsheets, workbooks",
        "xls xlsx xlsm xlsb": "excel",
        "csv": "csv, csvs",
        "doc docx": "word documents, word files, docx",
        "ppt pptx odp": "presentations, slide decks",
        "txt": "text files",
        "md markdown": "markdown",
        "eml msg mbox": "emails, e-mails",
    }
)
HOLDING = Phrases(
    {
        "little": f"{_LITTLE}, have, has, got, exist, available, uploaded, indexed, stored, loaded, added,"
        "know, known, about, access, see, read, search, use, ask, store, library, collection, folder,"
        "directory, knowledge base, names, been, were, every, inside, under, contain, hold, with, and,"
        "currently, total, hast, haben, gibt, vorhanden, kennst, ordner, as, avez, y, t, il, disponibles,"
        "dossier, tienes, tiene, hay, carpeta, есть, 有, 都"
    }
)
MENTIONING = Phrases(
    {
        "word": "mention, mentions, mentioned, mentioning, refer to, refers to, referring to, reference,"
        "references, referenced, appear, appears, occur, occurs, the word, the term, the phrase,"
        "the name, erwähnen, erwähnt, mentionnent, mentionne, mencionan, menciona, упоминают, упоминает,"
        "упоминается, 提到, 提及",
        "topic": "contain, contains, containing, talk about, talks about, discuss, discusses, cover,"
        "covers, about, deal with, deals with, relate to, relates to, related to, describe, describes,"
        "explain, explains, include, includes, have, has, say something about, says something about,"
        "say anything about, information about, information on, enthalten, enthält, contiennent,"
        "contient, parlent de, parle de, contienen, contiene, hablan de, habla de, содержат, содержит,"
        "包含, 涉及",
    }
)
LITTLE = Phrases(
    {
        "little": f"{_LITTLE}, which, anything, something, every, other, else,"
        "also, both, either, him, her, them"
    }
)
DENYING = Phrases({"not": "not, don't, doesn't, didn't, never"})
INSIDE = frozenset(["in", "under", "inside", "im", "dans", "en"])
FOLDER = frozenset(["folder", "directory", "ordner", "dossier", "carpeta"])
CALLED = frozenset(["called", "named", "from"])

SUMMARY = Phrases(
    {
        "summary": "summarise, summarize, summarised, summarized, summary, summaries, sum up, overview,"
        "outline, gist, tldr, tl dr, recap, synopsis, main points, key points, main ideas, key ideas,"
        "main topics, key findings, main findings, takeaways, key takeaways, highlights, zusammenfassen,"
        "zusammenfassung, zusammen, überblick, worum geht es, résumer, résumé de, résume le, résume la,"
        "résume ce, résume moi, résumez, resumen, resumir, resume el, resume este, de quoi parle,"
        "de qué trata, резюмируй, перескажи, краткое содержание, о чём, 总结, 概括, 摘要, 概述",
        "about": "about, describe, explain, what is in, what's in, contents, content, contain, cover,"
        "say, resume",
    }
)
SUMMARY_FILLERS = Phrases(
    {
        "files": f"{_FILES}, everything, collection, folder, library, pdfs, reports, articles",
        "file": f"{_FILE}, text, pdf, paper, article, report, book, manual, deck, slides, presentation,"
        "spreadsheet, sheet, table, email, attachment, licence, license, contract, agreement, policy,"
        "guide, letter, thesis, transcript",
        "little": f"{_LITTLE}, what, whats, write, make, provide, create, need, want, like, short, brief,"
        "briefly, quick, quickly, detailed, concise, whole, entire, full, long, uploaded, attached, from,"
        "with, and, as, into, each, one, two, three, four, five, ten, few, couple, sentence, sentences,"
        "paragraph, paragraphs, words, bullet, bullets, points, lines, order, start, beginning, end,"
        "finish, main, key, plain, simple, english, german, french, spanish, chinese, section, chapter,"
        "part, fasse, fass, gib, kurz, kurze, fais, haz, 内容, 写, 给",
    }
)
THE_LISTED = Phrases(
    {"them": "them, they, these, those, both, diese, beide, ces, les deux, estos, ambos, эти, их, 它们, 这些"}
)
EXCEPT = Phrases({"except": "except, except for, but not, apart from, other than, excluding, außer, sauf"})
EXHAUSTIVE = Phrases({"all": "all, every, everything, complete, entire, whole, how many times, alle, 所有"})
