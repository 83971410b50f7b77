"""Made-up boilerplate and markup to add to texts, and texts that are templates through and through.

Each addition takes a text, a `random.Random` and all the texts. The benchmark uses these too.
"""

_NAMES = """
Ana Bilal Chen Dora Emeka Farah Gustav Hana Ivo Jun Kofi Lena Mateo Nadia Omar Pia
Alves Brandt Cho Diallo Evans Fujita Gomez Haddad Ito Jensen Kaur Lind Moreau Novak
"""
FIRST, LAST = map(str.split, _NAMES.strip().splitlines())
SIGNATURES = [
    "Best regards,\nAna Alves\nSenior Account Manager, Northwind Traders\nPhone +1 555 {n}",
    "--\nBilal Brandt | Field Engineer | Contoso Robotics\nBuilding tomorrow, one bolt at a time",
    "Sent from my iPhone",
    "Kind regards\nChen Cho\nOffice of the Registrar\nLakeside College, 12 Harbour Road, Eastport",
    "Thanks,\nDora\nPlease consider the environment before printing this message.",
    "Cheers, Emeka Evans. Fabrikam Logistics, desk {n}. Follow us for news, offers and events.",
]
DISCLAIMER = (
    "This message and any attachments are confidential and intended solely for the addressee. If "
    "you have received it in error, please notify the sender immediately and delete all copies. "
    "Any unauthorised use, disclosure or distribution is prohibited. The company accepts no "
    "liability for damage caused by any virus transmitted by this email."
)
BANNER = "CAUTION: This email came from outside. Do not click links unless you know the sender."
JIRA = [
    '!image-2020010{d}-{n}.png|width={n},height=200,alt="screenshot.png"!',
    "h2. {{color:#ff{n}}}{w}{{color}} [~accountid:5b10ac{n}] [^trace-{n}.log]",
    "{{panel:title=Details|borderStyle=dashed|bgColor=#ffffce}}{w}{{panel}}",
    "{{code:java}}{w}{{code}} {{noformat}}{w}{{noformat}}",
]
MARKDOWN = [
    "![Screen shot at {d} pm](images/upload/shot-{n}.png)",
    "```python\n{w}\n```",
    "- [x] **{w}** [{w}](../docs/guide/setup.md#part-{d})",
    "<details><summary>{w}</summary></details>",
]
LATEX = [
    r"$\frac{{\alpha_{d}}}{{\beta}} \leq \sqrt{{\gamma}}$",
    r"\begin{{equation}} \sum_{{i=1}}^{d} x_i \in \mathbb{{R}} \label{{main{d}}} \end{{equation}}",
    r"\textbf{{{w}}} \emph{{{w}}} \cite{{novak201{d}}}",
    r"$\int_0^\infty \lambda \, \mathrm{{d}} t \approx {d}\pi$",
]
LETTERS = [
    "Your parcel has left our depot and will reach your door within two working days.",
    "We could not collect your monthly payment, so please check the card that we hold for you.",
    "Someone asked to reset the password of your account. If that was not you, ignore this note.",
    "I am writing to oppose the planned motorway, which would cut through an ancient woodland.",
    "Your appointment at the dental clinic is confirmed. Please arrive ten minutes early.",
]
LOG_LINES = [
    "ERROR connection refused by upstream host {name} on port {n} after {d} retries",
    "WARN disk usage above threshold on volume {name} owned by {name} at {d}0 percent",
    "INFO session opened for user {name} by uid {n} from terminal pts{d}",
    "INFO scheduled backup of database {name} finished in {n} ms with no errors",
    "ERROR certificate presented by {name} has expired and the handshake was aborted",
]


def name(rng):
    return f"{rng.choice(FIRST)} {rng.choice(LAST)}"


def filled(template, rng, text="x"):
    slots = {"n": rng.randint(1000, 9999), "d": rng.randint(1, 9), "w": rng.choice(text.split())}
    return template.format(**slots, name=rng.choice(FIRST + LAST).lower())


def signed(text, rng, texts):
    return f"{text}\n\n{filled(rng.choice(SIGNATURES), rng)}"


def signed_on_one_line(text, rng, texts):
    return " ".join(signed(text, rng, texts).split())


def signed_by_many(text, rng, texts):
    i = rng.randrange(60)
    sender = f"{FIRST[i % 16]} {LAST[i % 14]}"
    return f"{text}\n\nRegards,\n{sender}\n{LAST[i % 5]} Support, {FIRST[i % 7]} House"


def disclaimed(text, rng, texts):
    return f"{text} {DISCLAIMER}" if rng.random() < 0.3 else text


def bannered(text, rng, texts):
    return f"{BANNER}\n{text}" if rng.random() < 0.3 else text


def quoting(text, rng, texts):
    other, day = rng.choice(texts), rng.choice(["Mon", "Tue", "Fri"])
    date = f"{day}, {rng.choice(['Jan', 'Mar', 'Oct'])} {rng.randint(1, 28)}, 2021 at 9:15 AM"
    if rng.random() < 0.5:
        return f"{text}\n\nOn {date} {name(rng)} wrote:\n> " + other.replace("\n", "\n> ")
    header = f"-----Original Message-----\nFrom: {name(rng)}\nSent: {date}\nTo: {name(rng)}"
    return f"{text}\n\n{header}\n\n{other}"


def marked_up(templates):
    def add(text, rng, texts):
        template = rng.choice(templates)
        return f"{filled(template, rng, text)}\n{text}\n{filled(template, rng, text)}"

    return add


ADDITIONS = {
    "Six signatures": signed,
    "The same, with no line breaks": signed_on_one_line,
    "Sixty signatures": signed_by_many,
    "A disclaimer on 30%": disclaimed,
    "A banner on 30%": bannered,
    "Quoted mail on another subject": quoting,
    "Jira": marked_up(JIRA),
    "Markdown": marked_up(MARKDOWN),
    "LaTeX": marked_up(LATEX),
}


def form_letter(kind, rng, texts):
    address = f"{name(rng)}\n{rng.randint(1, 99)} {rng.choice(LAST)} Street\n{rng.choice(LAST)}ton"
    return f"{address}\n\nDear {name(rng)},\n{LETTERS[kind]}\nReference {rng.randrange(10**6)}"


def form_letter_with_a_remark(kind, rng, texts):
    return f"{LETTERS[kind]} {' '.join(rng.choice(texts).split()[:8])}\n{name(rng)}"


def log_line(kind, rng, texts):
    return f"2021-03-0{rng.randint(1, 9)} {filled(LOG_LINES[kind], rng)}"


TEMPLATES = {
    "Form letters": form_letter,
    "Form letters with a remark added": form_letter_with_a_remark,
    "Log lines": log_line,
}
