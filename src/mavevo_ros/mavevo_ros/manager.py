"""The evolution manager node: runs one study at a time, as an action."""

import json
import math
import shlex
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import override

from mavevo_msgs import msg
from mavevo_msgs.action import RunStudy
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from mavevo.api import conduct
from mavevo.controller import Controller
from mavevo.errors import EXPECTED, InputError, RunError, exit_status
from mavevo.optimizers.full_cma import use_one_blas_thread
from mavevo.progress import Every, Listener, Progress
from mavevo.reporting.publishing import REPORT
from mavevo.studies.loading import load_study
from mavevo_ros import topics
from mavevo_ros.pool import EvaluatorPool
from mavevo_ros.process import parameter, wall_timer

ACTION = "run_study"
_PUBLISH_SECONDS = 0.5
_LOG_SECONDS = 5.0


class Manager:
    def __init__(self, node: Node) -> None:
        self.exit_status: int | None = None
        self._node = node
        self._log = node.get_logger()
        study = parameter(node, "study", "", "Run this study, then exit; or wait for goals")
        out = parameter(node, "out", "", "That study's run folder")
        overrides = parameter(node, "set", "", "That study's overrides: key=value ...")
        timeout = parameter(
            node, "evaluator_timeout", 60.0, "Seconds without a result before failing", minimum=1
        )
        with suppress(RunError):  # a study that needs the library says so
            use_one_blas_thread()  # while there is one thread
        self._pool = EvaluatorPool(node, timeout)
        self._progress = topics.publisher(node, topics.PROGRESS)
        self._champions = topics.publisher(node, topics.CHAMPIONS)
        self._busy = False
        self._once = bool(study)
        self._stopping = False
        ActionServer(
            node,
            RunStudy,
            ACTION,
            self._execute,
            goal_callback=self._admit,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        if study:
            try:
                goal = RunStudy.Goal(study=study, out=out, overrides=shlex.split(overrides))
            except ValueError as error:
                raise InputError(f"parameter set: {error}") from None
            _send_to_self(node, goal)
        self._log.info(f"serving {node.resolve_service_name(ACTION)}")

    def stop(self) -> None:
        self._stopping = True
        if not self._busy:
            self.exit_status = 1 if self._once else 0

    def _admit(self, _: RunStudy.Goal) -> GoalResponse:
        if not self._busy:
            self._busy = True
            return GoalResponse.ACCEPT
        self._log.warning("a goal was rejected: one study runs at a time")
        return GoalResponse.REJECT

    async def _execute(self, handle: ServerGoalHandle) -> RunStudy.Result:
        # The study has a thread of its own, which leaves the executor to the pool and the action.
        ended = Future(executor=self._node.executor)
        threading.Thread(target=lambda: ended.set_result(self._run(handle))).start()
        result = await ended
        if result.exit_status == 0:
            self._log.info(result.message)
            self._log.info(f"Report: {Path(handle.request.out, REPORT)}")
            handle.succeed()
        else:
            self._log.error(result.message)
            (handle.canceled if handle.is_cancel_requested else handle.abort)()
        if self._once or self._stopping:
            # A moment for the result and the last progress to reach their readers.
            wall_timer(self._node, 0.1, lambda: setattr(self, "exit_status", result.exit_status))
        else:
            self._busy = False
        return result

    def _run(self, handle: ServerGoalHandle) -> RunStudy.Result:
        goal = handle.request

        def publish(progress: msg.Progress) -> None:
            self._progress.publish(progress)
            handle.publish_feedback(RunStudy.Feedback(progress=progress))

        listener = _Broadcaster(
            publish,
            self._champions.publish,
            self._log.info,
            lambda: self._stopping or handle.is_cancel_requested,
        )
        try:
            if not (goal.study and goal.out):
                raise InputError("a goal needs both `study` and `out`")
            summary = conduct(
                load_study(goal.study, goal.overrides), goal.out, self._pool, listener
            )
        except EXPECTED as error:
            return RunStudy.Result(exit_status=exit_status(error), message=str(error))
        except Exception:  # rclpy would swallow it, and a launch would wait for ever
            return RunStudy.Result(exit_status=1, message=traceback.format_exc())
        return RunStudy.Result(message=summary["answer"], summary=json.dumps(summary))


def _send_to_self(node: Node, goal: RunStudy.Goal) -> None:
    """Through the action, so that the study can be watched and cancelled like any other."""
    client = ActionClient(node, RunStudy, ACTION)

    def send_when_ready() -> None:
        if client.server_is_ready():
            timer.cancel()
            client.send_goal_async(goal)

    timer = wall_timer(node, 0.02, send_when_ready)


class _Broadcaster(Listener):
    def __init__(
        self,
        publish_progress: Callable[[msg.Progress], None],
        publish_champion: Callable[[msg.Champion], None],
        log: Callable[[str], None],
        stopped: Callable[[], bool],
    ) -> None:
        self._publish_progress = publish_progress
        self._publish_champion = publish_champion
        self._log = log
        self._stopped = stopped
        self._publish_due, self._log_due = Every(_PUBLISH_SECONDS), Every(_LOG_SECONDS)

    @override
    def progress(self, progress: Progress) -> None:
        if self._publish_due(progress):
            left = math.nan if progress.seconds_left is None else float(progress.seconds_left)
            self._publish_progress(msg.Progress(**{**asdict(progress), "seconds_left": left}))
        if self._log_due(progress):
            self._log(str(progress))

    @override
    def champion(self, controller: Controller) -> None:
        keys = ("cell", "replicate", "generation", "validation_success", "heldout_success")
        facts = {key: controller.provenance[key] for key in keys}
        self._publish_champion(msg.Champion(controller=json.dumps(controller.document()), **facts))

    @override
    def stop_requested(self) -> bool:
        return self._stopped()
