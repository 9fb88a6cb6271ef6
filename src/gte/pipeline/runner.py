"""`dvc repro`, with independent stages side by side.

DVC decides what is stale and keeps its caches, all from this process's main thread. dvc.lock is
written once, at the end; after a kill, DVC's run cache restores the stages that had finished.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from graphlib import TopologicalSorter

from dvc.exceptions import DvcException
from dvc.repo import Repo, lock_repo
from dvc.repo.reproduce import collect_stages, get_active_graph, plan_repro
from dvc.stage.cache import RunCacheNotFoundError
from networkx import ancestors

from gte.core.console import note
from gte.core.errors import UserError
from gte.core.params import Params
from gte.pipeline.experiment import save_experiment
from gte.pipeline.plan import discard_outdated_plans, is_left_out
from gte.pipeline.progress import Progress
from gte.pipeline.slots import Slot, make_slots
from gte.pipeline.worker import Stage, Worker


class _Run:
    def __init__(self, repo: Repo, targets: Sequence[str], slots: list[Slot], params: Params):
        graph = get_active_graph(repo.index.graph)  # An edge leads to the stage that comes first.
        stages = plan_repro(graph, collect_stages(repo, targets) if targets else repo.index.stages)
        self.order = TopologicalSorter({stage: list(graph.successors(stage)) for stage in stages})
        self.order.prepare()
        self.dependants = {stage: len(ancestors(graph, stage)) for stage in stages}
        is_idle = partial(is_left_out, params)
        self.progress = Progress([stage.addressing for stage in stages], len(slots), is_idle)
        self.workers = [Worker(slot) for slot in slots]
        self.free = list(self.workers)
        self.ready: list[Stage] = []
        self.running: dict[Future[bool], tuple[Stage, Worker]] = {}
        self.updated: list[Stage] = []
        self.failed: list[str] = []

    def _done(self, stage: Stage) -> None:
        self.order.done(stage)
        self.progress.finish(stage.addressing)

    def _record(self, stage: Stage) -> None:
        cached = all(out.use_cache or out.is_metric or out.is_plot for out in stage.outs)
        stage.save(run_cache=cached)
        stage.commit()
        self.updated.append(stage)
        self._done(stage)

    def _begin(self, stage: Stage, pool: ThreadPoolExecutor) -> None:
        if not stage.changed():
            self._done(stage)
        elif stage.frozen or not stage.cmd:  # such as data.dvc, which DVC only hashes
            stage.run()
            stage.dump(update_pipeline=False)
            self._done(stage)
        else:
            stage.remove_outs()
            try:
                stage.repo.stage_cache.restore(stage)
            except RunCacheNotFoundError:
                worker = self.free.pop(0)
                self.running[pool.submit(worker.run, stage)] = stage, worker
                self.progress.start(stage.addressing)
            else:
                self._record(stage)

    def _collect(self) -> None:
        for future in wait(self.running, return_when=FIRST_COMPLETED).done:
            stage, worker = self.running.pop(future)
            self.free.insert(0, worker)  # Another may not have loaded its libraries yet.
            if future.result():
                self._record(stage)
            else:
                self.failed.append(stage.addressing)
                if self.running:
                    note(f"{stage.addressing} failed. The stages under way may finish.")

    def _write_lock(self) -> None:
        by_file = defaultdict(list)
        for stage in sorted(self.updated, key=list(self.dependants).index):
            by_file[stage.path].append(stage)
        for stages in by_file.values():
            stages[0].dvcfile.dump_stages(stages, update_pipeline=False)

    def to_the_end(self) -> None:
        try:
            with ThreadPoolExecutor(len(self.free)) as pool:
                while self.running or (self.order.is_active() and not self.failed):
                    self.ready += self.order.get_ready()
                    if self.ready and self.free and not self.failed:
                        # What most stages wait for goes first, so that no core idles at the end.
                        stage = max(self.ready, key=self.dependants.__getitem__)
                        self.ready.remove(stage)
                        self._begin(stage, pool)
                    else:
                        self._collect()
        finally:
            # After Ctrl-C or an error here, a stage that ended well has no checkpoint to resume.
            for future, (stage, _) in self.running.items():
                with suppress(Exception):
                    if future.result():
                        self._record(stage)
            self._write_lock()
            for worker in self.workers:
                worker.close()


@contextmanager
def open_repo() -> Iterator[Repo]:
    logging.getLogger("dvc").setLevel(logging.WARNING)
    try:
        with Repo() as repo:
            yield repo
    except DvcException as error:
        remedy = "`dvc stage list` names the stages, and `dvc status` what each lacks."
        raise UserError(f"DVC stopped: {error}", remedy) from None


def bring_up_to_date(
    params: Params, targets: Sequence[str], jobs: int | None, as_experiment: bool = False
) -> tuple[list[str], str | None]:
    """Run `targets`, or all stages. Returns the stages that changed, and the experiment's name."""
    slots = make_slots(params, jobs)
    discard_outdated_plans(params)
    with open_repo() as repo:
        with lock_repo(repo), repo.scm_context(quiet=True):
            run = _Run(repo, targets, slots, params)
            run.to_the_end()
        if run.failed:
            raise UserError(
                f"{' and '.join(run.failed)} failed, with the message above.",
                "Once its cause is removed, run the command again; finished work is kept.",
            )
        changed = [stage.addressing for stage in run.updated]
        # Short of that stage, an experiment would show an earlier run's metrics as its own.
        has_metrics = not targets or "headline" in targets
        return changed, save_experiment(repo, targets) if as_experiment and has_metrics else None
