from collections import Counter
from collections.abc import Iterator, Sequence

from extraction.content.model import Model
from training.examples import Example
from training.export import exported
from training.network import Lesson, Scaling, fit
from training.pages import FOLDS, GoldPage

NETWORKS = 3
STEPS = 2200


def trained(examples: Sequence[Example]) -> bytes:
    """Return an ONNX model that is trained on the examples."""
    scaling = Scaling.of(examples)
    lessons = [Lesson(example, scaling) for example in examples]
    # Each set has its own languages and habits of labelling, and the largest must not drown the others.
    sizes = Counter(name for name, _ in {(example.page.set, example.page.id) for example in examples})
    frequencies = [example.frequency * sizes[example.page.set] ** -0.4 for example in examples]
    fitted = [fit(lessons, frequencies, steps=STEPS, seed=seed) for seed in range(NETWORKS)]
    return exported(fitted, scaling, examples[0].names)


def held_out(pages: Sequence[GoldPage], examples: Sequence[Example]) -> Iterator[tuple[GoldPage, Model]]:
    """Pair each page with a model that was trained on no page of its site."""
    for fold in range(FOLDS):
        model = Model(trained([example for example in examples if example.page.fold != fold]))
        yield from ((page, model) for page in pages if page.fold == fold)
