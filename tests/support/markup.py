"""Plans, grammars and parsers of one family, with no model behind them."""

import json
from dataclasses import dataclass, field

import numpy as np

from rushlight.chat.events import ReasoningDelta, TextDelta
from rushlight.chat.markup.plan import Markup
from rushlight.chat.template import load_template
from rushlight.chat.turn import Message, Tool, Turn
from rushlight.chat.vocabulary import Vocabulary
from rushlight.engine.grammar import Grammars
from tests.support.tiny import write_tokenizer

WEATHER = Tool(
    "get_weather",
    "The weather in a city.",
    {
        "type": "object",
        "properties": {"city": {"type": "string"}, "days": {"type": "integer", "minimum": 1, "maximum": 7}},
        "required": ["city"],
    },
)
CLOCK = Tool("get.time", "", {})
TOOLS = (WEATHER, CLOCK)
QUESTION = (Message("user", "Is it raining in Oslo?"),)


@dataclass
class Reply:
    reasoning: str = ""
    text: str = ""
    calls: list = field(default_factory=list)


def parse(plan, *pieces):
    parser, reply = plan.parser(), Reply()
    for event in [event for piece in pieces for event in parser.feed(piece)] + parser.finish():
        if isinstance(event, ReasoningDelta):
            reply.reasoning += event.text
        elif isinstance(event, TextDelta):
            reply.text += event.text
        else:
            reply.calls.append((event.call.name, json.loads(event.call.arguments)))
    return reply


class Bench:
    def __init__(self, family, folder):
        self.name, self.write, self.added_tokens = family.name, family.write, family.tokens
        self.stop = write_tokenizer(folder, family.tokens, family.template)
        self.vocabulary = Vocabulary(folder / "tokenizer.json")
        self.markup = Markup(load_template(folder, None), self.vocabulary)
        self.rows = self.vocabulary.size + 5  # As in real models, the embedding has rows to spare.
        self.grammars = Grammars(folder / "tokenizer.json", self.rows, [self.stop])

    def plan(self, **options):
        return self.markup.plan(Turn("model", QUESTION, **options))

    def prompt(self, messages=QUESTION, **options):
        return self.vocabulary.decode(self.vocabulary.encode(self.plan(**options).render(messages)))

    def allows(self, plan, text):
        """Whether a model could write exactly `text` and then stop."""
        guide = self.grammars.start(plan.constraint)
        for token in [*self.vocabulary.encode(text), self.stop]:
            logits = np.zeros(self.rows, np.float32)
            guide.mask(logits)
            if not np.isfinite(logits[token]):
                return False
            if token != self.stop:
                guide.accept(token)
        return True

    def babble(self, plan, seed, max_tokens=500):
        """What a model that picks at random writes under the grammar, or None if it did not finish."""
        random = np.random.default_rng(seed)
        guide, decode, text = self.grammars.start(plan.constraint), self.vocabulary.decoder(), ""
        # Closing marks are favoured, or strings would hardly ever end.
        taste = np.zeros(self.rows, np.float32)
        taste[[*b'"}],', self.stop]] = 3
        escape = []
        for _ in range(max_tokens):
            if not escape and random.random() < 0.2:
                escape = self.vocabulary.encode(random.choice(["\n</parameter>", "<tool_call>", "</think>"]))
            logits = taste + random.gumbel(size=self.rows).astype(np.float32)
            guide.mask(logits)
            escape = escape[: guide.valid_prefix(escape)]
            for token in guide.forced() or escape or [int(logits.argmax())]:
                if token == self.stop:
                    return text
                guide.accept(token)
                text += decode(token)
            escape = []
        return None
