"""Keeps the Vulkan driver in a process of its own, so that its crash or hang is an error here and no more."""

import faulthandler
import os
import pickle
import subprocess
import sys
import tempfile
import textwrap
import threading
import weakref
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any, Final

from gcn2spv.errors import Error
from gcn2spv.vulkan.job import DeviceError, DeviceInfo, Job

_START_SECONDS: Final = 60
_NO_DRIVER: Final = (
    "install a Vulkan driver and loader, such as mesa-vulkan-drivers (Debian) or mesa-lavapipe and libvulkan-loader "
    "(conda-forge); or run tools/install_tools.py, and set GCN2SPV_TOOLS to its folder"
)


class Worker:
    """One process, which serves jobs until it is closed, crashes or takes too long."""

    def __init__(self, device: str | None, validate: bool, environment: Mapping[str, str]) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (lives as long as the process)
        # Mesa's cache makes a second run of a module quick. It must not outlive the settings that it was filled under.
        cache = tempfile.TemporaryDirectory(prefix="gcn2spv-", ignore_cleanup_errors=True)
        environment = {**environment, "MESA_SHADER_CACHE_DIR": cache.name, "MESA_SHADER_CACHE_MAX_SIZE": "64M"}
        # The validation layer would pass a module that it once saw on a device with more features.
        environment["VK_KHRONOS_VALIDATION_CHECK_SHADERS_CACHING"] = "false"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as worker; worker.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, **environment, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        self.close = weakref.finalize(self, _end, self._process, self._log, cache)
        try:
            self.info: DeviceInfo = self._ask((device, validate), _START_SECONDS)
        except Error:
            self.close()
            raise

    @property
    def alive(self) -> bool:
        return self.close.alive

    def run(self, job: Job, seconds: float) -> bytes:
        heap: bytes = self._ask(job, seconds)
        return heap

    def _ask(self, request: object, seconds: float) -> Any:
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), self._process.kill)
        timer.start()
        try:
            pickle.dump((request, seconds), self._process.stdin)
            self._process.stdin.flush()
            reply = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            status = self._process.wait()
            self._log.seek(0)
            last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            reply = DeviceError(
                f"the Vulkan device did not finish within {seconds:g} s"
                if timer.finished.wait(0.1)
                else f"the Vulkan driver crashed with status {status}{last_words and ': '}{last_words}"
            )
            self.close()
        except KeyboardInterrupt:
            self.close()
            raise
        finally:
            timer.cancel()
        if isinstance(reply, DeviceError):
            self.close()  # the device may be lost, and the validation layer stops repeating itself
        if isinstance(reply, Error):
            raise reply
        return reply


def _end(process: "subprocess.Popen[bytes]", log: IO[bytes], cache: "tempfile.TemporaryDirectory[str]") -> None:
    process.kill()
    with suppress(OSError), cache, process, log:
        pass


def serve() -> None:
    """The other end. The first request names the device, and each later one is a job."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # drivers print
    server = _Server()
    while True:
        try:
            request, seconds = pickle.load(sys.stdin.buffer)
        except EOFError:
            os._exit(0)
        # Ends a hung process whose parent is no longer there to do it.
        faulthandler.dump_traceback_later(min(seconds, 1e6) + 5, exit=True)
        try:
            reply = server.run(request) if isinstance(request, Job) else server.start(*request)
        except Error as error:
            reply = error
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(reply, replies)
        replies.flush()


class _Server:
    def start(self, device: str | None, validate: bool) -> object:
        try:
            import vulkan as vk
        except ImportError:
            raise DeviceError('this needs the package vulkan: run pip install ".[run]" in a clone of gcn2spv') from None
        except OSError:
            raise DeviceError(f"Vulkan's loader was not found: {_NO_DRIVER}") from None
        from gcn2spv.vulkan.driver.gpu import Gpu

        try:
            self.gpu = Gpu(device, validate)
        except vk.VkError:
            raise DeviceError(f"no Vulkan device was found: {_NO_DRIVER}") from None
        return self.gpu.info

    def run(self, job: Job) -> object:
        import vulkan as vk

        from gcn2spv.vulkan.driver.submit import run

        heap, failure = b"", ""
        self.gpu.messages.clear()  # of a job that was refused half way
        try:
            heap = run(self.gpu, job)
        except (vk.VkError, vk.VkException) as error:
            failure = f"{self.gpu.info.name} failed with {type(error).__name__}"
        if self.gpu.messages:
            failure = f"Vulkan's validation layer says: {textwrap.shorten(self.gpu.messages[0], 800)}"
        if failure:
            raise DeviceError(failure)
        return heap
