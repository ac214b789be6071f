"""One person's or script's conversation with the controller."""

import asyncio
import json
import re
import time
from collections.abc import Sequence
from contextlib import suppress

from controller.supervisor import Supervisor
from controller.ui.console import body, looking, operating, tuning, watching
from controller.ui.console.command import COMMANDS, Caller, Reply, find_command
from controller.ui.console.editor import LONGEST_LINE, NOISE, PROMPT, Editor
from controller.ui.console.link import Link
from rtcore.errors import InputError

# Importing the modules among these enters their commands.
__all__ = ["Session", "answer", "body", "looking", "operating", "tuning", "watching"]

DUTY = 0.2  # of a core, which is all that a flood of input gets
BURST_S = 0.02
CONGESTED_BYTES = 2048
_URGENT = re.compile(rb"\x03|(?:^|[\r\n]) *(?:hold|park|relax) *[\r\n]", re.IGNORECASE)


def _words(line: str) -> list[str]:
    if len(line) > LONGEST_LINE:
        raise InputError(f"the line is longer than {LONGEST_LINE} letters, so nothing was done")
    words = line.partition("#")[0].replace("=", " ").lower().split()
    if any(NOISE in word for word in words):
        raise InputError("the line has bytes that are not plain text, so nothing was done; check the baud rate")
    return words


async def answer(caller: Caller, line: str) -> tuple[Reply, str]:
    """The reply to a line, and why it failed if it did."""
    try:
        words = _words(line)
        # A pasted diff ends with its own "ok".
        reply = await find_command(words[0]).run(caller, words[1:]) if words not in ([], ["ok"]) else Reply()
        return Reply(reply.text, reply.data or {}), ""
    except (InputError, OSError) as error:
        reason = " ".join(str(error).split()) or type(error).__name__
        return Reply(data={"error": reason}), reason


class Session:
    def __init__(self, supervisor: Supervisor, link: Link, mode: str) -> None:
        self.supervisor, self._link, self.mode = supervisor, link, mode
        self._editor = Editor(self._complete)
        self._unsent: list[str] = []
        self._free_s = 0.0

    def _complete(self, before: Sequence[str]) -> list[str]:
        if not before:
            return sorted(COMMANDS)
        found = COMMANDS.get(before[0])
        return list(found.complete(self, before[1:])) if found and found.complete else []

    @property
    def congested(self) -> bool:
        return len(self._link.outbox) > CONGESTED_BYTES

    def tell(self, reply: Reply) -> None:
        text = reply.text if self.mode != "json" else "" if reply.data is None else json.dumps(reply.data)
        self._unsent.append(text and text + "\n")

    def _flush(self) -> None:
        text, self._unsent = "".join(self._unsent), []
        self._link.send((text.replace("\n", "\r\n") if self.mode == "terminal" else text).encode(errors="replace"))

    async def pause(self, seconds: float, until_key: bool = False) -> bool:
        self._flush()
        link, end_s = self._link, time.monotonic() + seconds
        while True:
            self._editor.skip_line_feed(link.inbox)
            if link.abandoned or ((link.inbox or link.ended) if until_key else _URGENT.search(link.inbox)):
                # Such a key has done its work. Any other may begin the next command, which may be a hold.
                if bytes(link.inbox) in (b"q", b" ", b"\x1b", b"\x03", b"\n"):
                    link.inbox.clear()
                return False
            if (left_s := end_s - time.monotonic()) <= 0:
                return True
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(link.arrival(), left_s)

    async def _answer(self, line: str) -> None:
        reply, reason = await answer(self, line)
        self.tell(reply)
        self._unsent.append(f"error: {reason}\n" if reason else "ok\n")

    async def _rest(self, worked_s: float) -> None:
        now_s = time.monotonic()
        self._free_s = max(self._free_s, now_s) + min(worked_s, BURST_S) / DUTY
        await asyncio.sleep(self._free_s - now_s if self._free_s > now_s + BURST_S else 0)

    async def serve(self) -> None:
        """Returns when the input has ended and has been answered."""
        link = self._link
        self._unsent.append(PROMPT * (self.mode == "terminal"))
        while True:
            before_s = time.thread_time()
            line, echo = self._editor.take(link.inbox, self.mode == "terminal")
            self._unsent.append(echo)
            if line is not None:
                if line.strip():
                    await self._answer(line)
                self._unsent.append(PROMPT * (self.mode == "terminal"))
            self._flush()
            waiting = len(link.inbox)
            await self._rest(time.thread_time() - before_s)
            await link.drain()
            if line is None and len(link.inbox) == waiting:
                # A last line without its end may have been cut short, so it is not acted on.
                if link.ended:
                    return await link.drain(0)
                await link.arrival()
