"""Runs a turn on the engine, after a short trial call if its plan asks for one."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from rushlight.chat.backends.local.reply import describe_token
from rushlight.chat.markup.intent import ALTERNATIVES
from rushlight.chat.prompt import Prompt
from rushlight.chat.vocabulary import Vocabulary
from rushlight.engine.engine import Lease
from rushlight.engine.messages import Decoded, Ended, Generate, Sampling, Started, Update


async def generate(
    lease: Lease, request: Generate, prompt: Prompt, vocabulary: Vocabulary
) -> AsyncGenerator[Update, None]:
    """The trial prefills the prompt and the reply reuses it, so their updates read as one request."""
    intent = prompt.plan.intent if prompt.plan else None
    if intent:
        trial = replace(
            request,
            max_tokens=min(intent.trial_tokens, prompt.context_tokens - len(prompt.tokens)),
            sampling=Sampling(temperature=0),
            top_logprobs=ALTERNATIVES,
            constraint=intent.only_calls,
            repeatable=True,
        )
        written = []
        async with aclosing(lease.generate(trial)) as updates:
            async for update in updates:
                if isinstance(update, Decoded):
                    written += [describe_token(token, vocabulary) for token in update.tokens]
                elif not isinstance(update, Ended):
                    yield update
        request = replace(request, constraint=intent.decide(written) or request.constraint, use_cache=True)
    if prompt.plan:
        request = replace(request, sampling=prompt.plan.sampling(request.sampling, request.constraint))
    async with aclosing(lease.generate(request)) as updates:
        async for update in updates:
            if not (intent and isinstance(update, Started)):
                yield update
