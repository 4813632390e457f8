"""The quality of a match. Figures are kept as a judge's answers are, so a replay needs no model."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from hashlib import file_digest
from pathlib import Path

from .._concurrency.worker import Worker
from .._dimensions.dimension import Grading
from .._judges.caller import FailedCall
from .._model.fingerprint import canonical, digest, fingerprint
from .._model.ports import Fault, Value
from .._model.secrets import blank_secrets
from .._model.text import one_line
from .._project.project import Project
from ._files import text_digest

#: From a generated text and a true one to their F1.
Measure = Callable[[str, str], float]

_LONGEST_TEXT = 512
_worker = Worker("bertscore")


class BertScore:
    """`model` is a folder, or a name on the hub with an optional `@revision`."""

    def __init__(self, project: Project, model: str, layer: int) -> None:
        self._project = project
        self._name = model
        self._layer = layer
        folder = project.config.root / model
        self._contents = _contents(folder) if folder.is_dir() else None
        self._source = str(folder) if self._contents else model
        self.fingerprint = fingerprint(["bertscore", self._contents or model, layer])
        self.note = f"BERTScore: {model}, layer {layer}."
        # Under this key is the commit that a name on the hub stood for, since what a name stands for can change.
        self._commit_key = digest(canonical(["bertscore commit", self._contents or model]), 32)
        self._loaded: tuple[Measure, str] | Fault | None = None
        self._measured: dict[str, Value] = {}

    async def qualities(
        self, grading: Grading, sample: str, pairs: Sequence[tuple[str, str]]
    ) -> tuple[list[float], dict[str, Value]]:
        """Each pair's F1, and the answers to keep with the judgment. Raises `Fault`.

        A sample without pairs needs the model too. Otherwise, with no model, the figure would be the mean of those.
        """
        key = digest(canonical([self.fingerprint, sample, pairs]), 32)
        value = self._kept(grading, key) or await self._compute(grading, key, pairs)
        answers = {key: value, self._commit_key: {"commit": value["commit"]}}
        if grading.judge.journal is not None:
            grading.judge.journal.update(answers)
        return value["f1"], answers

    def _kept(self, grading: Grading, key: str) -> Value | None:
        found = grading.inquiry.recorded.get(key) or self._project.book.look_up([key]).get(key)
        return None if isinstance(found, FailedCall) else found

    async def _compute(self, grading: Grading, key: str, pairs: Sequence[tuple[str, str]]) -> Value:
        options = self._project.options
        if options.dry_run:
            raise Fault("not_recorded", "a dry run loads no BERTScore model")
        if options.mode == "replay":
            raise Fault("not_recorded", "no version holds this BERTScore. Record it with pytest --snapshot-update")
        value = await _worker.run(partial(self._measure, key, pairs))
        earlier = self._kept(grading, self._commit_key)
        if earlier and earlier["commit"] != value["commit"]:
            raise Fault(
                "unsupported",
                f"{self._name} has changed on the hub since earlier figures were computed. "
                f"Name the model as it was: {self._name.partition('@')[0]}@{earlier['commit']}",
            )
        self._project.book.save({key: value, self._commit_key: {"commit": value["commit"]}})
        return value

    def _measure(self, key: str, pairs: Sequence[tuple[str, str]]) -> Value:
        """On the worker, which takes one job at a time."""
        if key not in self._measured:
            measure, commit = self._model()
            try:
                scores = [measure(generated, true) for generated, true in pairs]
            except Exception as error:
                raise Fault("rule_error", f"BERTScore failed: {one_line(blank_secrets(repr(error)), 200)}") from None
            for (generated, true), score in zip(pairs, scores, strict=True):
                # The library gives 0 in place of NaN, as for a text in which the model reads nothing.
                if not 0 < score < 1.001:
                    texts = f"{one_line(generated, 30)!r} and {one_line(true, 30)!r}"
                    raise Fault("rule_error", f"BERTScore failed: it has no F1 for {texts}")
            self._measured[key] = {"f1": [min(1.0, round(score, 5)) for score in scores], "commit": commit}
        return self._measured[key]

    def _model(self) -> tuple[Measure, str]:
        if self._loaded is None:
            try:
                self._loaded = load(self._source, self._layer, self._contents)
            except ImportError as error:
                remedy = "pip install 'pytest-recjudge[bertscore]'"
                why = one_line(blank_secrets(str(error)), 120)
                self._loaded = Fault("unsupported", f"BERTScore needs {remedy} ({why})")
            except Exception as error:
                why = one_line(blank_secrets(str(error)), 200)
                self._loaded = Fault("unavailable", f"the BERTScore model {self._name} cannot be loaded: {why}")
        if isinstance(self._loaded, Fault):
            raise Fault(self._loaded.cause, str(self._loaded))
        return self._loaded


def _contents(folder: Path) -> str:
    digests = {}
    for path in filter(Path.is_file, folder.glob("[!.]*")):
        if path.suffix in (".json", ".txt", ".md"):
            digests[path.name] = text_digest(path)
        else:
            with path.open("rb") as file:
                digests[path.name] = file_digest(file, "sha256").hexdigest()
    return fingerprint(digests)


@lru_cache(maxsize=1)
def load(source: str, layer: int, contents: str | None) -> tuple[Measure, str]:
    """The measure, and what identifies its weights: a folder's `contents`, or else the commit on the hub."""
    from huggingface_hub import hf_hub_download
    from torchmetrics.functional.text.bert import bert_score
    from transformers import AutoConfig, AutoModel, AutoTokenizer, logging

    name, commit = source, None
    if contents is None:
        name, _, revision = source.partition("@")
        commit = Path(hf_hub_download(name, "config.json", revision=revision or None)).parent.name
    config = AutoConfig.from_pretrained(name, revision=commit)
    if layer > config.num_hidden_layers:
        raise ValueError(f"it has {config.num_hidden_layers} layers, so no layer {layer}")
    # It would list the weights of the language-model head, which are rightly unused.
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        model, report = AutoModel.from_pretrained(name, revision=commit, config=config, output_loading_info=True)
    finally:
        logging.set_verbosity(verbosity)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise ValueError(f"it lacks weights such as {missing[0]}, which would be random")
    tokenizer = AutoTokenizer.from_pretrained(name, revision=commit)
    longest = min(_LONGEST_TEXT, getattr(config, "max_position_embeddings", _LONGEST_TEXT))

    def measure(generated: str, true: str) -> float:
        # One pair a call: in a batch, torchmetrics 1.9 sorts each side by length and then pairs the wrong texts.
        scores = bert_score(
            [generated],
            [true],
            model=model,
            user_tokenizer=tokenizer,
            num_layers=layer,
            max_length=longest,
            truncation=True,
        )
        return float(scores["f1"])

    return measure, commit or contents or ""
