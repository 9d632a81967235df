"""What the last message means in its conversation, over a real store whose embedder knows no language."""

import io
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from rushlight_rag import Grounder, Passage
from rushlight_rag.index.fusion import search
from rushlight_rag.library import Options, StoreDraft
from tests.rag.asking import user
from tests.support.embedder import WordEmbedder
from tests.support.library import open_library
from tests.support.provisioning import wait_until
from tests.support.stores import SqliteBackend, put_texts

BOATS = ["Avocet", "Bittern", "Curlew", "Dunlin", "Egret", "Fulmar", "Gannet", "Heron", "Ibis", "Willet"]
FILES = {
    f"{boat}.txt": f"The boat {boat}. Hire costs {100 + at} euros a day. The deposit is {500 + at} euros. "
    f"There are {2 + at} berths. The tank holds {60 + at} litres."
    for at, boat in enumerate(BOATS)
} | {
    "Gannet kit.txt": "Kit aboard Gannet. The flares are under the helm seat.",
    "Avocet kit.txt": "Kit aboard Avocet. The flares are in the bow locker.",
    "showers.txt": "Showers are behind the chandlery. A token costs 2 euros.",
    "storm.txt": "When a storm warning sounds, gather at the slipway.",
    "Miete Ahornweg.txt": "Wohnung im Ahornweg. Die Miete beträgt 700 Euro. Die Kaution beträgt 1400 Euro.",
    "Miete Ulmenweg.txt": "Wohnung im Ulmenweg. Die Miete beträgt 820 Euro. Die Kaution beträgt 1640 Euro.",
    "Müll.txt": "Die gelbe Tonne wird dienstags geleert.",
    "насос.txt": "Насос Волна стоит 900 рублей. Гарантия действует два года.",
    "котёл.txt": "Котёл Искра стоит 7000 рублей. Гарантия действует пять лет.",
    "столовая.txt": "Столовая открыта с полудня.",
    "东楼.txt": "东楼宿舍。房租每月八百元。押金一千六百元。",
    "西楼.txt": "西楼宿舍。房租每月九百元。押金一千八百元。",
    "食堂.txt": "食堂中午十二点开门。",
    "sauna.txt": "Sauna lämpiää lauantaisin. Saunavuoro maksaa 5 euroa.",
    "Lipowa.txt": "Mieszkanie przy Lipowej. Czynsz wynosi 700 złotych. Kaucja wynosi 1400 złotych.",
    "Brzozowa.txt": "Mieszkanie przy Brzozowej. Czynsz wynosi 820 złotych. Kaucja wynosi 1640 złotych.",
    "pralnia.txt": "Pralnia znajduje się w piwnicy.",
    "Mwembe.txt": "Nyumba ya mtaa wa Mwembe. Kodi ni shilingi 700. Amana ni shilingi 1400.",
    "Mnazi.txt": "Nyumba ya mtaa wa Mnazi. Kodi ni shilingi 820. Amana ni shilingi 1640.",
    "桜荘.txt": "桜荘の案内。家賃は月七万円です。敷金は十四万円です。",
    "楓荘.txt": "楓荘の案内。家賃は月八万円です。敷金は十六万円です。",
    "धुलाईघर.txt": "धुलाईघर तहखाने में है।",
    "pesula.txt": "Pesula sijaitsee kellarissa.",
}
GANNET = ["What does it cost to hire Gannet?", "106 euros a day."]
WILLET = ["What does it cost to hire Willet?", "109 euros a day."]
SHOWER = ["What does a shower token cost?", "It costs 2 euros."]
ULME = ["Wie hoch ist die Miete im Ulmenweg?", "820 Euro."]
PUMP = ["Сколько стоит насос Волна?", "900 рублей."]
WEST = ["西楼的房租是多少？", "每月九百元。"]
BRZOZA = ["Ile wynosi czynsz przy Brzozowej?", "820 złotych."]
MNAZI = ["Kodi ya mtaa wa Mnazi ni kiasi gani?", "Shilingi 820."]
KAEDE = ["楓荘の家賃はいくらですか？", "月八万円です。"]
SAUNA = ["Paljonko saunavuoro maksaa?", "Saunavuoro maksaa 5 euroa."]


@pytest.fixture(scope="module")
def grounder(tmp_path_factory):
    embedder = WordEmbedder()
    with closing(SqliteBackend(tmp_path_factory.mktemp("talk"))) as backend:
        store = backend.open(embedder.spec)
        for name, text in FILES.items():
            put_texts(store, embedder, name, text)
        yield Grounder(
            lambda query, limit: [
                replace(p, title=p.file_id) for p in search([store], embedder, query, limit=limit)
            ]
        )


def talk(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


def shown(grounder, *texts):
    return [source.title for source in grounder.prepare(talk(*texts)).sources]


@pytest.mark.parametrize(
    ("texts", "file"),
    [
        ([*GANNET, "How many litres does the tank hold?"], "Gannet.txt"),
        ([*WILLET, "How many litres does the tank hold?"], "Willet.txt"),
        ([*GANNET, "Is it French?"], "Gannet.txt"),
        ([*GANNET, "How many litres does the tank on the boat hold?"], "Gannet.txt"),
        ([*GANNET, "Why?"], "Gannet.txt"),
        ([*GANNET, "And Heron?", Grounder.no_match_answer, "What is the deposit?"], "Heron.txt"),
        ([*GANNET, "Thanks!", "You are welcome.", "What is the deposit?"], "Gannet.txt"),
        (
            [*GANNET, *["What is the deposit?", "I am not sure."] * 20, "How many berths are there?"],
            "Gannet.txt",
        ),
        ([*GANNET, "What is the deposit?", "503 euros.", "How many berths are there?"], "Gannet.txt"),
        ([*GANNET, "Who wrote Carmen?", "I could not find anything.", "What is the deposit?"], "Gannet.txt"),
        ([*GANNET, "And Dunlin?", "103 euros.", "What is the deposit?"], "Dunlin.txt"),
        ([*GANNET, "Any showers?", "Only berths.", "What is the deposit?"], "Gannet.txt"),
        ([*SHOWER, *GANNET, "What is the deposit?"], "Gannet.txt"),
        (["Which boat holds 64 litres?", "Egret.", "What is the deposit?"], "Egret.txt"),
        (["What is the deposit?", "For which boat?", "Ibis"], "Ibis.txt"),
        ([*GANNET, "Where are the flares?"], "Gannet kit.txt"),
        ([*ULME, "Wie hoch ist die Kaution?"], "Miete Ulmenweg.txt"),
        ([*PUMP, "Сколько действует гарантия?"], "насос.txt"),
        ([*WEST, "押金是多少？"], "西楼.txt"),
        ([*BRZOZA, "Jaka jest wysokość kaucji?"], "Brzozowa.txt"),
        ([*MNAZI, "Amana ni kiasi gani?"], "Mnazi.txt"),
        ([*MNAZI, "Asante!", "Karibu.", "Amana ni kiasi gani?"], "Mnazi.txt"),
        ([*MNAZI, "Na Mwembe je?", "700.", "Amana ni kiasi gani?"], "Mwembe.txt"),
        ([*KAEDE, "敷金は？"], "楓荘.txt"),
        (
            [BRZOZA[0], "820 złotych. Powiedzieć, gdzie jest pralnia?", "Jasne", "Na dole.", "Dlaczego?"],
            "pralnia.txt",
        ),
    ],
)
def test_a_follow_up_keeps_its_subject(grounder, texts, file):
    assert shown(grounder, *texts)[0] == file


def test_a_subject_that_no_file_has_is_not_taken_for_the_one_before(grounder):
    declined = [*GANNET, "And Puffin?", "I could not find anything."]
    assert shown(grounder, *declined, "What is the deposit?") == []
    assert shown(grounder, *declined, "And Gannet?", "106 euros.", "What is the deposit?") == ["Gannet.txt"]


def test_a_message_that_points_back_does_not_take_the_openers_place_in_the_query(grounder):
    assert GANNET[0] in grounder.prepare(talk(*GANNET, "Is it the Gannet?", "Yes.", "Is it new?")).query


def test_the_subjects_files_are_searched_before_an_earlier_message_is_taken_to_have_left_them():
    def passage(name, text):
        return Passage(text, name, file_id=name)

    opening, later = passage("a", "Arden is a market town."), passage("a", "People living in Arden are 870.")
    other = passage("b", "People living on boats pay a toll.")

    def search(query, limit, file_ids=()):
        return [opening, later] if "a" in file_ids else [other] if file_ids else [opening, other]

    shelf = SimpleNamespace(search=search, files=list, unread=list, similarity=lambda *_: 0)
    said = ["Tell me about Arden.", "A market town.", "How many people are living there?", "Lots.", "Why?"]
    assert set(shown(Grounder(search, shelf=shelf), *said)) == {"a"}


def test_a_name_alone_asks_the_last_question_again(grounder):
    (source,) = grounder.prepare(talk(*GANNET, "How big is the tank?", "66 litres.", "And Dunlin?")).sources
    assert (source.title, "63 litres" in source.text) == ("Dunlin.txt", True)


@pytest.mark.parametrize(
    ("history", "question"),
    [
        (GANNET, "Where are the showers?"),
        (GANNET, "What is the deposit for Bittern?"),
        (GANNET, "Which boat is the cheapest?"),
        (SHOWER, "Where do we gather in a storm?"),
        (SHOWER, "What is photosynthesis?"),
        (SHOWER, "Tell me about photosynthesis."),
        (SHOWER, "photosynthesis"),
        (SHOWER, "When did Tesla sell his patents?"),
        (SHOWER, "How do I translate a spreadsheet?"),
        (ULME, "Wann wird die gelbe Tonne geleert?"),
        (ULME, "Was ist Photosynthese?"),
        (PUMP, "Когда открыта столовая?"),
        (PUMP, "Что такое фотосинтез?"),
        (WEST, "食堂几点开门？"),
        (WEST, "什么是光合作用？"),
        (SAUNA, "Missä pesula sijaitsee?"),
        (SAUNA, "Mitä on yhteyttäminen?"),
        (BRZOZA, "Gdzie znajduje się pralnia?"),
        (BRZOZA, "Czym jest fotosynteza?"),
        (MNAZI, "Usanisinuru ni nini?"),
        (KAEDE, "光合成とは何ですか？"),
    ],
)
def test_a_new_question_gets_what_it_would_get_first(grounder, history, question):
    later, first = grounder.prepare(talk(*history, question)), grounder.prepare(talk(question))
    assert (later.query, later.sources, later.fixed_answer) == (question, first.sources, first.fixed_answer)


STORM = "Shall I tell you where to gather when a storm warning sounds?"


@pytest.mark.parametrize(
    ("history", "offer", "yes", "file"),
    [
        (SHOWER, STORM, "Yes please", "storm.txt"),
        (SHOWER, STORM, "ok", "storm.txt"),
        (SHOWER, STORM, "Sure, tell me.", "storm.txt"),
        (SHOWER, "I can also say where to gather in a storm.", "Yes, do that", "storm.txt"),
        (SHOWER, STORM, "Where are the flares aboard Avocet?", "Avocet kit.txt"),
        (GANNET, "Would you like to know the deposit?", "Yes", "Gannet.txt"),
        (GANNET, "Shall I go on?", "Yes", "Gannet.txt"),
        (ULME, "Soll ich sagen, wann die gelbe Tonne geleert wird?", "Ja, gerne", "Müll.txt"),
        (PUMP, "Рассказать, когда открыта столовая?", "Да", "столовая.txt"),
        (WEST, "要我告诉你食堂几点开门吗？", "好的", "食堂.txt"),
        (SAUNA, "Kerronko, missä pesula sijaitsee?", "Kyllä vain", "pesula.txt"),
        (SAUNA, "क्या मैं बताऊँ कि धुलाईघर कहाँ है?", "जी ज़रूर", "धुलाईघर.txt"),
    ],
)
def test_a_yes_takes_up_the_offer(grounder, history, offer, yes, file):
    assert shown(grounder, history[0], f"{history[1]} {offer}", yes)[0] == file


@pytest.mark.parametrize(
    ("offer", "yes", "asked"),
    [
        (STORM, "Yes please", "where to gather when a storm warning sounds?"),
        (STORM, "Yes, for Friday", "where to gather when a storm warning sounds? Yes, for Friday"),
        ("Want the storm warning, which is new?", "ok", "Want the storm warning, which is new?"),
    ],
)
def test_the_model_is_asked_what_was_offered_and_no_bare_yes(grounder, offer, yes, asked):
    prepared = grounder.prepare(talk(SHOWER[0], f"{SHOWER[1]} {offer}", yes))
    assert prepared.messages[-1]["content"].endswith(f"Question: {asked}")


def test_a_no_needs_no_search_and_an_offer_that_was_taken_up_becomes_the_subject(grounder):
    offered = [SHOWER[0], f"{SHOWER[1]} Shall I tell you about the boat Heron?"]
    refused = grounder.prepare(talk(*offered, "No, thanks."))
    assert (refused.query, refused.fixed_answer) == (None, None)
    assert shown(grounder, *offered, "Yes", "It is a fine one.", "What is the deposit?")[0] == "Heron.txt"


@pytest.mark.parametrize(
    ("history", "request_", "reworked"),
    [
        (SHOWER, "Translate your answer into French.", "Cela coûte 2 euros."),
        (SHOWER, "Could you put that in Chinese?", "一个代币两欧元。"),
        (SHOWER, "Shorter!", "2 euros."),
        (SHOWER, "Make it rhyme like a pirate", "Arr, 2 euros be the token."),
        ([*SHOWER, "In German please", "Es kostet 2 Euro."], "Now as a table", "| token | 2 euros |"),
        ([*SHOWER, "Thanks", "You are welcome."], "Say that again in Russian", "Жетон стоит недорого."),
        (ULME, "Übersetze das bitte ins Englische.", "820 euros."),
        (PUMP, "Переведи на английский", "900 roubles."),
        (WEST, "请翻译成英文", "900 yuan a month."),
        (SAUNA, "Käännä vastauksesi englanniksi.", "A turn in the sauna is 5 euros."),
        (SAUNA, "Lyhyemmin!", "Saunavuoro: 5 euroa."),
    ],
)
def test_a_rework_goes_to_the_model_and_keeps_the_citations(grounder, history, request_, reworked):
    before = grounder.answer(talk(history[0]), lambda messages: history[1])
    after = grounder.answer(talk(*history, request_), lambda messages: reworked)
    assert after.text == reworked
    assert [each.quote for each in after.citations] == [each.quote for each in before.citations] != []


@pytest.mark.parametrize(
    ("message", "scope"),
    [
        ("Czy możesz to skrócić?", "last answer"),
        ("Serdeczne dzięki", "conversation"),
        ("Raczej niekoniecznie", "conversation"),
        ("Czym jest fotosynteza?", "passages"),
    ],
)
def test_an_embedder_that_reads_the_language_tells_what_no_list_does(tmp_path, message, scope):
    meanings = (
        "czy can możesz you to that skrócić briefly serdeczne thank dzięki you raczej no niekoniecznie no"
    )
    embedder = WordEmbedder(synonyms=dict(zip(meanings.split()[::2], meanings.split()[1::2], strict=True)))
    with open_library(tmp_path, embedder) as library:
        file = library.upload("Brzozowa.txt", "assistants", io.BytesIO(FILES["Brzozowa.txt"].encode()))
        store = library.create_store(StoreDraft(), {file.id: Options()}).id
        wait_until(lambda: not library.files_pending([store]))
        shelf = library.shelf([store])
        said = talk(BRZOZA[0], f"{BRZOZA[1]} Podać kaucję?", message)
        assert Grounder(shelf.search, shelf=shelf).prepare(said).question.scope == scope


def test_a_question_about_a_language_or_a_table_is_no_rework(grounder):
    messages = talk(*GANNET, "Was it in English?")
    assert grounder.prepare(messages).messages != messages


def test_a_rework_is_sent_as_it_stands_and_checked_like_any_answer(grounder):
    messages = talk(*SHOWER, "Translate your answer into French.")
    assert grounder.prepare(messages).messages == messages
    for wrong in ("Cela coûte 3 euros.", "Bananas are yellow when they are ripe."):
        assert grounder.answer(messages, lambda _, text=wrong: text).citations == ()
    unfounded = talk(SHOWER[0], "It costs 7 euros.", "Translate that into Russian.")
    assert grounder.answer(unfounded, lambda _: "Жетон стоит недорого.").citations == ()


def test_a_retriever_that_gives_only_text_keeps_a_subject_too():
    passages = [Passage(text) for text in FILES.values()]

    def retrieve(query, limit):
        words = query.replace("?", "").lower().split()
        return sorted(passages, key=lambda p: -sum(word in p.text.lower() for word in words))[:limit]

    sources = Grounder(retrieve).prepare(talk(*GANNET, "What is the deposit?")).sources
    assert [source.passage.text for source in sources] == [FILES["Gannet.txt"]]


def test_a_query_of_the_users_own_making_is_the_only_one():
    searches = []
    grounder = Grounder(lambda query, limit: searches.append(query) or [], build_query=" + ".join)
    grounder.prepare(talk(*GANNET, "Shorter!"))
    assert set(searches) == {f"{GANNET[0]} + Shorter!"}


def test_the_searches_do_not_grow_with_the_conversation(grounder):
    searches = []
    counting = Grounder(lambda query, limit: searches.append(query) or grounder.retrieve(query, limit))
    counting.prepare([*talk(*GANNET * 1000), user("What is the deposit?")])
    assert len(searches) <= 10


@pytest.mark.parametrize(
    ("texts", "asked"),
    [
        ([*GANNET, "And Dunlin?"], "And Dunlin? What does it cost to hire Dunlin?"),
        (
            [*GANNET, "And Dunlin?", "103.", "What about Fulmar?"],
            "What about Fulmar? What does it cost to hire Fulmar?",
        ),
        (
            [*GANNET, "How big is the tank?", "66 litres.", "And on Dunlin?"],
            "And on Dunlin? How big is the tank?",
        ),
        ([*GANNET, "And on Dunlin?"], "And on Dunlin? What does it cost to hire Dunlin?"),
        ([*GANNET, "And the deposit for Dunlin?"], "And the deposit for Dunlin?"),
        ([*BRZOZA, "A przy Lipowej?"], "A przy Lipowej? Ile wynosi czynsz przy Lipowej?"),
        ([*BRZOZA, "Co jest przy Lipowej?"], "Co jest przy Lipowej?"),
        ([*KAEDE, "桜荘は？"], "桜荘は？ 桜荘の家賃はいくらですか?"),
        (["Is Gannet dearer than Avocet?", "Yes.", "And Dunlin?"], "And Dunlin?"),
    ],
)
def test_the_model_is_told_which_question_a_name_alone_asks_again(grounder, texts, asked):
    assert grounder.prepare(talk(*texts)).prompt.endswith(f"Question: {asked}")
