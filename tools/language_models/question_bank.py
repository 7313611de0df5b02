"""Reading questions made from templates, so that every right answer is computed."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

N_PASSAGES = 60
NAMES = ["Ada", "Ben", "Carla", "David", "Emma", "Felix", "Grace", "Hugo", "Irene", "Jonas"]
CITIES = ["Lisbon", "Oslo", "Cairo", "Lima", "Dublin", "Vienna", "Tokyo", "Boston", "Nairobi"]
PETS = ["cat", "dog", "parrot", "rabbit", "turtle", "horse"]
GOODS = ["books", "coins", "stamps", "plants", "hats"]

# The same facts, told in ways that take more or less untangling.
STYLES = {
    "plain": "{name} lives in {city}. {name} has a {pet}. {name} owns {count} {goods}.",
    "packed": "{name}, who keeps a {pet} at home in {city}, owns {count} {goods}.",
    "moved": "{name} left {former} to live in {city}, with a {pet} and {count} {goods}.",
    "denied": "{name} lives in {city}, not in {former}, and has a {pet} and {count} {goods}.",
}


@dataclass(frozen=True)
class Person:
    name: str
    city: str
    former: str
    pet: str
    count: int


@dataclass(frozen=True)
class Question:
    id: str
    passage: str
    style: str
    template: str
    passage_text: str
    question_text: str
    truth: str


def question_bank(seed: int = 0) -> Iterator[Question]:
    """Yield three to ten questions on each passage, so that the clusters differ in size."""
    rng = random.Random(seed)
    for number in range(N_PASSAGES):
        size, goods, style = rng.choice([2, 3, 4]), rng.choice(GOODS), rng.choice(list(STYLES))
        cities = rng.sample(CITIES, 2 * size)
        facts = [rng.sample(NAMES, size), cities[:size], cities[size:], rng.sample(PETS, size)]
        people = list(map(Person, *facts, rng.sample(range(2, 20), size)))
        text = " ".join(STYLES[style].format(**vars(person), goods=goods) for person in people)
        asked = _questions(people, goods, rng)
        passage = f"p{number:02}"
        for template in rng.sample(list(asked), rng.randint(3, 10)):
            question, truth = asked[template]
            yield Question(f"{passage}-{template}", passage, style, template, text, question, truth)


def _questions(people: list[Person], goods: str, rng: random.Random) -> dict[str, tuple[str, str]]:
    """One question of each template, with its answer."""
    one, other = rng.sample(people, 2)
    poorer, richer = sorted([one, other], key=lambda person: person.count)
    by_count = sorted(people, key=lambda person: person.count)
    both, suggested = f"{one.name} or {other.name}", rng.choice([one, other])
    return {
        "city": (f"Where does {one.name} live?", one.city),
        "pet": (f"What animal does {other.name} have?", other.pet),
        "count": (f"How many {goods} does {one.name} own?", str(one.count)),
        "who_city": (f"Who lives in {other.city}?", other.name),
        "who_pet": (f"Who has a {one.pet}?", one.name),
        "two_steps": (f"Where does the owner of the {other.pet} live?", other.city),
        "yes_no": (
            f"Does {one.name} live in {suggested.city}? Say yes or no.",
            "yes" if suggested is one else "no",
        ),
        "more": (f"Who owns more {goods}, {both}?", richer.name),
        "fewer": (f"Who owns fewer {goods}, {both}?", poorer.name),
        "most": (f"Who owns the most {goods}?", by_count[-1].name),
        "fewest": (f"Who owns the fewest {goods}?", by_count[0].name),
        "sum": (
            f"How many {goods} do {one.name} and {other.name} own together?",
            str(one.count + other.count),
        ),
    }
