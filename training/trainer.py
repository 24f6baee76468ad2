"""From examples to a model, and the test of that on sites it has not seen."""

from collections import Counter
from collections.abc import Iterator, Sequence

from extraction.content.model import Model
from training.examples import Example
from training.export import exported
from training.network import Lesson, Scaling, fit
from training.pages import FOLDS, Page

NETWORKS = 3
STEPS = 2200


def trained(examples: Sequence[Example]) -> bytes:
    """An ONNX model."""
    scaling = Scaling.of(examples)
    lessons = [Lesson(example, scaling) for example in examples]
    # Each set has its own languages and habits of labelling, and the largest must not drown the others.
    sizes = Counter(name for name, _ in {(example.page.set, example.page.id) for example in examples})
    frequencies = [example.frequency * sizes[example.page.set] ** -0.4 for example in examples]
    fitted = [fit(lessons, frequencies, steps=STEPS, seed=seed) for seed in range(NETWORKS)]
    return exported(fitted, scaling, examples[0].names)


def held_out(pages: Sequence[Page], examples: Sequence[Example]) -> Iterator[tuple[Page, Model]]:
    """Each page, with a model that was trained on no page of its site."""
    for fold in range(FOLDS):
        model = Model(trained([example for example in examples if example.page.fold != fold]))
        yield from ((page, model) for page in pages if page.fold == fold)
