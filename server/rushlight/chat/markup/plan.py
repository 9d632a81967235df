"""Plans a reply: the prompt that asks for it, the grammar that holds it, and the parser that reads it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from rushlight.chat.markup.dialect import Dialect, to_json, with_instructions
from rushlight.chat.markup.dialects import choose_dialect
from rushlight.chat.markup.history import History
from rushlight.chat.markup.intent import Intent
from rushlight.chat.markup.lark import Rules, admits, literal
from rushlight.chat.markup.parser import ReplyParser
from rushlight.chat.markup.reasoning import (
    END_OF_REASONING,
    WITHOUT_REASONING,
    can_reason,
    steer,
    wants_reasoning,
)
from rushlight.chat.markup.schemas import check_size, enforceable
from rushlight.chat.markup.tools import enforceable_tool
from rushlight.chat.refusals import TurnError
from rushlight.chat.template import ChatTemplate
from rushlight.chat.turn import Message, Tool, Turn
from rushlight.chat.vocabulary import Vocabulary
from rushlight.engine.messages import Constraint, Sampling

_OUR_VARIABLES = ("messages", "tools", "custom_tools", "add_generation_prompt")
# A longer one would crowd the context, and the grammar holds the answer to it anyway.
_LONGEST_SHOWN_SCHEMA_CHARACTERS = 3000


class Markup:
    """One model's way of writing a conversation."""

    def __init__(self, template: ChatTemplate, vocabulary: Vocabulary) -> None:
        self.template = template
        self.vocabulary = vocabulary
        self.dialect: Dialect = choose_dialect(template.source)
        biases = self.dialect.call_bias.items()
        self.call_bias = {ids[0]: bias for text, bias in biases if len(ids := vocabulary.encode(text)) == 1}
        self.history = History(template, vocabulary)
        self.reasons = can_reason(template.source, template.render([{"role": "user", "content": "Hi"}], {}))

    def plan(self, turn: Turn) -> "ReplyPlan":
        return ReplyPlan(self, turn)


class ReplyPlan:
    def __init__(self, markup: Markup, turn: Turn) -> None:
        if ours := next((name for name in _OUR_VARIABLES if name in turn.template_arguments), None):
            field = f"template_arguments.{ours}"
            raise TurnError(
                "unsupported_option", field, lambda name: f"The server sets {name(field)}. Remove it."
            )
        check_size(turn)
        self._markup = markup
        self._turn = turn
        self._thinks = wants_reasoning(turn, possible=markup.reasons)
        self.is_continued = turn.continues and bool(turn.messages[-1].content)
        self._reasoning = self._thinks and not self.is_continued  # An answer that has begun is past that.
        self._offered = turn.allowed_tools if turn.may_call_tools else []
        # Without tags, only the start of a reply can be a call.
        usable = [] if self.is_continued and markup.dialect.bare else self._offered
        held = [enforceable_tool(tool, turn.tools.index(tool)) for tool in usable]
        self._callable = {tool.name: tool for tool, _ in held}
        self.relaxed = tuple(relaxation for _, lost in held for relaxation in lost)
        if turn.asks_for_effort and not markup.reasons:
            self.relaxed += (WITHOUT_REASONING,)
        self._required = turn.tool_choice.mode == "required"
        self._schema = None if turn.schema is None else enforceable(turn.schema, field="schema")
        self.constraint = self._constraint(self._answers) if turn.tools or self._schema is not None else None
        self.intent = self._intent()

    def render(self, messages: Sequence[Message]) -> str:
        """The prompt, for `Vocabulary.encode`."""
        markup, as_text = self._markup, self._markup.vocabulary.as_text
        begun = messages[-1] if self._turn.continues and messages[-1].role == "assistant" else None
        entries = markup.history.entries(messages[:-1] if begun else messages)
        if self._turn.schema is not None and not self._required:
            entries = with_instructions(entries, as_text(_ask_for_json(self._turn.schema)))
        if entries and entries[0]["role"] == "system":
            entries[0]["content"] = markup.vocabulary.hide(
                entries[0]["content"], markup.dialect.template_switches
            )
        tools = [Tool(*as_text([tool.name, tool.description, tool.parameters])) for tool in self._offered]
        entries, variables = markup.dialect.present(entries, tools)
        variables = as_text(self._turn.template_arguments) | variables | {"enable_thinking": self._thinks}
        prompt = markup.template.render(markup.history.in_accepted_roles(entries), variables)
        prompt = steer(prompt, reasoning=self._thinks) if markup.reasons else prompt
        return prompt + self._as_written(begun) if begun else prompt

    def sampling(self, asked: Sampling, constraint: Constraint | None) -> Sampling:
        """Adds the dialect's bias if `constraint` allows only calls. The request's own bias comes first."""
        if not self._required and not (self.intent and constraint is self.intent.only_calls):
            return asked
        return replace(asked, logit_bias={**self._markup.call_bias, **asked.logit_bias})

    def parser(self) -> ReplyParser:
        dialect = self._markup.dialect
        return ReplyParser(
            dialect,
            self._callable,
            reasoning=self._reasoning,
            text_may_precede_calls=not dialect.bare and self._schema is None,
            is_answer=self._is_answer,
        )

    def _as_written(self, begun: Message) -> str:
        """The start of the reply, as if the model had just written it. A template would trim and close it."""
        thought, text = self._markup.vocabulary.as_text([begun.reasoning or "", begun.content])
        if not self._thinks:
            return str(text)
        closing = f"\n{END_OF_REASONING}{self._markup.dialect.after_reasoning}" if text else ""
        return f"{thought}{closing}{text}"

    def _is_answer(self, text: str) -> bool:
        """Without tags, an answer to the schema can have a call's shape but not its tool's arguments."""
        if self._schema is None or not self._markup.dialect.bare:
            return False
        rules = Rules()
        return not admits(rules.grammar(self._only_calls(rules)), text)

    def _calls(self, rules: Rules) -> str:
        tools = list(self._callable.values())
        return self._markup.dialect.grammar(rules, tools, parallel=self._turn.tool_choice.parallel)

    def _only_calls(self, rules: Rules) -> str:
        return self._markup.dialect.only_calls(
            rules,
            list(self._callable.values()),
            parallel=self._turn.tool_choice.parallel,
            beside_json=self._schema is not None and not self._required,
        )

    def _no_call(self, rules: Rules) -> str:
        opening = self._markup.dialect.opening
        return rules.prose_without(opening) if self._schema is None else rules.json_answer(self._schema)

    def _intent(self) -> Intent | None:
        lead = self._markup.dialect.trial_lead
        if not lead or not self._callable or self._required or self._reasoning or self.is_continued:
            return None
        return Intent(
            lead,
            list(self._callable),
            has_results=self._turn.messages[-2 if self._turn.continues else -1 :][0].role == "tool",
            trial_tokens=max(self._markup.vocabulary.count(f'{lead}{name}"') for name in self._callable),
            only_calls=self._constraint(self._only_calls),
            no_call=self._constraint(self._no_call),
        )

    def _constraint(self, answer: Callable[[Rules], str]) -> Constraint:
        rules = Rules(self._markup.vocabulary.control_tokens)
        start = rules.add(answer(rules))
        if self._reasoning:
            gap = literal(self._markup.dialect.after_reasoning)
            start = f"{rules.text_through(END_OF_REASONING)} {gap} {start}"
        return Constraint(rules.grammar(start), exits=tuple(rules.markers))

    def _answers(self, rules: Rules) -> str:
        """Each form that the reply may take after its reasoning."""
        dialect = self._markup.dialect
        if not self._callable:
            if self._schema is not None:
                return rules.json_answer(self._schema)
            return "TEXT" if dialect.bare else rules.text_without(dialect.opening)
        if self._required:
            return self._only_calls(rules)
        if self._schema is not None:
            # An answer can start as a bare call does, and the lexer keeps both open only in one layout.
            answer = rules.json(self._schema) if dialect.bare else rules.json_answer(self._schema)
            return f"{self._only_calls(rules)} | {answer}"
        if dialect.bare:
            prose = rules.text_without(*dialect.openings(self._callable), at_start=True)
            return f"{self._only_calls(rules)} | {prose}"
        return f"{rules.text_through(dialect.opening)} {self._calls(rules)} | TEXT"


def _ask_for_json(schema: Mapping[str, Any]) -> str:
    shown = to_json(schema)
    if schema == {"type": "object"} or len(shown) > _LONGEST_SHOWN_SCHEMA_CHARACTERS:
        return "Give your answer as JSON."
    return f"Give your answer as JSON that follows this schema: {shown}"
