"""The evaluator node: advances whatever slices a manager in its namespace sends."""

import array
import uuid
from pathlib import Path

from mavevo_msgs.msg import EvaluatorStatus
from mavevo_msgs.srv import Advance
from rclpy.node import Node

from mavevo.errors import InputError
from mavevo.evolution import Slice, advance
from mavevo.families import core_version
from mavevo.machine import MAX_JOBS
from mavevo.replicate import pack
from mavevo.studies.model import Study
from mavevo.user_modules import find_untrusted_module
from mavevo_ros import qos
from mavevo_ros.process import parameter, wall_timer

HEARTBEAT_SECONDS = 0.1


class Evaluator:
    """It works in its executor's only thread, so that one stuck in its work also falls silent."""

    def __init__(self, node: Node) -> None:
        self.exit_status: int | None = None
        self._log = node.get_logger()
        self._threads = parameter(
            node, "threads", 1, "Threads for one slice's episodes", minimum=1, maximum=MAX_JOBS
        )
        self._code_folder = parameter(
            node, "code_folder", "", "Studies may run Python files in or below this folder only"
        )
        self._trusted_modules = parameter(
            node, "trusted_modules", "", "Modules that a study's env may import: name name ..."
        ).split()
        # Unique, so that evaluators need no distinct node names and a restarted one is a new one.
        service = node.resolve_service_name(f"advance_{uuid.uuid4().hex}")
        node.create_service(Advance, service, self._advance)
        status = EvaluatorStatus(service=service, core_version=core_version())
        heartbeat = node.create_publisher(EvaluatorStatus, "evaluators", qos.HEARTBEAT)
        wall_timer(node, HEARTBEAT_SECONDS, lambda: heartbeat.publish(status))

    def stop(self) -> None:
        self.exit_status = 0

    def _admit(self, study: Study) -> None:
        """Anyone who can reach this node can send it a study."""
        folder = Path(self._code_folder).expanduser().resolve()
        if module := find_untrusted_module(study.list_env_modules(), self._trusted_modules):
            raise InputError(f"env: the module {module} is not in this evaluator's trusted_modules")
        for code in study.code():
            if not (self._code_folder and code.path.resolve().is_relative_to(folder)):
                raise InputError(f"{code.path}: is not in this evaluator's code_folder")
            code.admit()

    def _advance(self, request: Advance.Request, response: Advance.Response) -> Advance.Response:
        if request.core_version != core_version():
            response.error = f"the manager has core {request.core_version}, not {core_version()}"
            self._log.error(f"refused: {response.error}")
            self.exit_status = 2
            return response
        try:
            work = Slice.from_bytes(bytes(request.slice))
            self._admit(work.cell.study)
            advanced = advance(work, self._threads)
            response.replicates = array.array("B", pack({}, advanced))
        except Exception as error:  # the manager decides what a failed slice means
            response.error = f"{type(error).__name__}: {error}"
            self._log.error(response.error)
        return response
