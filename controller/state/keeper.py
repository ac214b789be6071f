"""Gives a Stabilizer what the state folder holds, and keeps the folder up to date."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from controller.learning.memory import LONGEST_TEXT, Memory, dump_memory, parse_memory
from controller.stabilizer import Stabilizer
from controller.state.folder import StateFolder
from controller.state.guarded import GuardedFile
from controller.state.settings_file import SettingsFile
from controller.status import Keep
from rtcore.errors import InputError

LEARNT = "learnt.json"
# The name says it all, so that it fits on a full disk. Should there be several, the first is the safest.
MARKS: dict[Keep, str] = {"relax": "told-to-relax", "hold": "told-to-hold", "park": "told-to-park"}
# A young model improves fast, so the wait between saves starts short and doubles.
FIRST_WAIT_S, LONGEST_WAIT_S = 10.0, 600.0


class NotKeptError(InputError):
    """The disk refused. What was asked of the rig has been done all the same."""


class Keeper:
    """Once the supervisor runs, one thread does all the writing, in order, so a slow disk delays no other work."""

    def __init__(self, folder: StateFolder, eye: Stabilizer) -> None:
        self.folder, self._eye = folder, eye
        self.defaults = eye.settings  # the product's, or the profile's where it has any
        self.settings = SettingsFile(folder, self.defaults)
        self._learnt = GuardedFile(folder, LEARNT, partial(parse_memory, eye.chain), LONGEST_TEXT)
        self._saved: Memory | None = None
        self.marked: Keep | None = None
        self._writer = ThreadPoolExecutor(1, "keeper")

    def load(self) -> None:
        for name, value in self.settings.load().items():
            self._eye.set(name, value)
        self._saved = self._learnt.load()
        if self._saved:
            self._eye.recall(self._saved)
        told = (how for how, name in MARKS.items() if (self.folder.path / name).exists())
        self.marked = next(told, None)
        self._eye.keep(self.marked, in_place=True)

    def _attempt(self, subject: str, failure: str, action: Callable[[], object]) -> None:
        try:
            action()
        except OSError as error:
            raise NotKeptError(self.folder.complain(subject, failure, error)) from error
        except InputError as error:
            self.folder.notices[subject] = str(error)
            raise
        self.folder.notices.pop(subject, None)

    async def _write(self, subject: str, failure: str, action: Callable[[], object]) -> None:
        """It is carried through even if the caller is cancelled."""
        await asyncio.shield(asyncio.wrap_future(self._writer.submit(self._attempt, subject, failure, action)))

    def _save_learnt(self) -> None:
        memory = self._eye.memory
        if memory and memory is not self._saved:
            self._learnt.save(dump_memory(self._eye.chain, memory).encode())
            self._saved = memory

    def _mark(self, how: Keep | None) -> None:
        if how:
            self.folder.write(MARKS[how], b"")
        for other in MARKS.keys() - {how}:
            self.folder.remove(MARKS[other])

    async def keep(self, how: Keep | None) -> None:
        self._eye.keep(how)
        await self.mark(how)

    async def mark(self, how: Keep | None) -> None:
        """Note what the next start is to do."""
        self.marked = how
        failure = f"{how or 'resume'} is in force but will not outlast a restart, as it cannot be noted"
        await self._write("keep", failure, partial(self._mark, how))

    async def save_settings(self) -> None:
        await self._write("settings", "the settings cannot be saved", partial(self.settings.save, self._eye.settings))

    async def save_learnt(self) -> None:
        await self._write("learnt", "what was learnt cannot be saved", self._save_learnt)

    async def forget(self) -> None:
        self._eye.forget()
        await self._write("learnt", "it is forgotten only until a restart, as it cannot be erased", self._learnt.retire)

    def _has_news(self) -> bool:
        now, saved = self._eye.memory, self._saved
        if not (now and saved):
            return bool(now)
        return not (now.model is saved.model and now.looking is saved.looking and now.vergence is saved.vergence)

    async def autosave(self) -> None:
        """Runs until cancelled."""
        stage = self._eye.learning_stage
        wait_s, due_s = LONGEST_WAIT_S, time.monotonic() + LONGEST_WAIT_S
        while True:
            await asyncio.sleep(0.5)
            if stage != self._eye.learning_stage:
                stage, wait_s, due_s = self._eye.learning_stage, FIRST_WAIT_S, 0
            if time.monotonic() >= due_s and self._has_news():
                with suppress(InputError):
                    await self.save_learnt()
                wait_s, due_s = min(2 * wait_s, LONGEST_WAIT_S), time.monotonic() + wait_s

    def close(self) -> None:
        """A failure is left in the folder's notices."""
        self._writer.shutdown()
        with suppress(InputError):
            self._attempt("learnt", "what was learnt cannot be saved", self._save_learnt)
