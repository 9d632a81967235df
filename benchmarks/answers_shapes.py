"""Questions whose answer is a summary, a list or a table row, asked of the sample documents.

The questions and the phrases that they need are model-labelled. Each is scored twice: whether the selected
sources hold every phrase, which is the middleware's part, and whether the answer does, which is the model's.
"""

from benchmarks import retrieval_setup as setup
from benchmarks.answers import ask, normal

_CASES = {
    "Table row": [
        ("What is the location of the Flyers?", ["PHI"]),
        ("How many Stanley Cups have the Blues won?", ["1"]),
        ("Which team has won the most Stanley Cups?", ["Maple Leafs"]),
        ("How many calories per portion do berries have?", ["150"]),
        ("Which company does Preston Lozano work for?", ["Vega-Gentry"]),
        ("In which country does Sheryl Baxter live?", ["Chile"]),
        ("What is the capital of Denmark?", ["Copenhagen"]),
        ("What is the area of Belgium?", ["30,689"]),
    ],
    "List": [
        ("What should I not forget when I go swimming?", ["sunglasses", "drink water", "sun cream"]),
        ("What could a respectful duck eat after swimming?", ["leaves", "berries", "grain"]),
        ("Which languages does XQuAD cover?", ["Spanish", "German", "Greek", "Thai", "Hindi"]),
        ("List the teams in the Stanley Cups table.", ["Blues", "Flyers", "Maple Leafs"]),
        ("Which three datasets does ALCE use?", ["ASQA", "QAMPARI", "ELI5"]),
    ],
    "Summary": [
        ("Summarize the best practices for XQuAD.", ["zero-shot", "overfitting", "experimental settings"]),
        ("Give an overview of the ALCE benchmark.", ["citation", "fluency", "correctness"]),
        ("Explain the etymology of the word duck.", ["Old English", "dive"]),
        ("Describe the predators of ducks.", ["pike", "foxes", "hawks"]),
    ],
}
_MAX_ANSWER_TOKENS = 160


def main() -> None:
    parser = setup.options(__doc__)
    parser.add_argument("--model", default="smollm2-360m")
    parser.add_argument("--verbose", action="store_true", help="print every answer")
    arguments = parser.parse_args()
    with setup.server(arguments) as (running, _):
        store = setup.store_of(running, "documents", setup.sample_documents(arguments.data)[0])
        for shape, cases in _CASES.items():
            in_sources = in_answer = 0
            for question, phrases in cases:
                reply = ask(running, f"/v1/rag/{store}", arguments.model, question, _MAX_ANSWER_TOKENS)
                context = normal(" ".join(source["text"] for source in reply.sources))
                in_sources += all(f" {normal(phrase)}" in context for phrase in phrases)
                in_answer += all(map(reply.holds, phrases))
                if arguments.verbose:
                    print(f"  {question} ({reply.prompt_tokens} prompt tokens)\n    {reply.text!r}")
            print(
                f"{shape}: of {len(cases)}, complete in the sources {in_sources}, in the answer {in_answer}"
            )


if __name__ == "__main__":
    main()
