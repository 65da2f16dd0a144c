"""Bring the catalogs up to date with the source, and compile them. `make messages` runs this file.

It needs GNU gettext. A server does not: it reads only the compiled files.
"""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.utils.translation import templatize

from review.languages import extraction
from review.languages.display import LOCALE, catalog_path

ROOT = LOCALE.parent.parent
TRANSLATED = ("zh-hans",)
DOMAINS = ("django", "said")

_HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'
_KEYWORDS = ("gettext_noop", "gettext_lazy", "ngettext_lazy:1,2", "pgettext:1c,2", "pgettext_lazy:1c,2")
_KEYWORDS_WITH_BOTH = ("npgettext:1c,2,3", "npgettext_lazy:1c,2,3")
_STEADY = ("--no-location", "--no-wrap")


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def write_template(domain: str, folder: Path) -> Path:
    """What the source needs translated now, as a .pot file in `folder`."""
    path = folder / f"{domain}.pot"
    path.write_text(f"{_HEADER}\n{_marked(folder) if domain == 'django' else _said()}", encoding="utf-8")
    return path


def _marked(folder: Path) -> str:
    files = sorted(ROOT.glob("review/**/*.py"))
    for number, template in enumerate(sorted(path for path in ROOT.glob("templates/**/*") if path.is_file())):
        files.append(folder / f"{number}-{template.stem}.py")
        files[-1].write_text(templatize(template.read_text(encoding="utf-8")), encoding="utf-8")
    keywords = (f"--keyword={keyword}" for keyword in _KEYWORDS + _KEYWORDS_WITH_BOTH)
    options = ("--language=Python", "--from-code=UTF-8", "--add-comments=Translators", "--output=-")
    # xgettext's own header holds the date.
    return run("xgettext", *options, *keywords, *_STEADY, *files).partition("\n\n")[2]


def _said() -> str:
    return "\n".join(
        f'#. {note}\nmsgid {json.dumps(english, ensure_ascii=False)}\nmsgstr ""\n'
        for english, note in extraction.patterns(ROOT).items()
    )


def update(catalog: Path, template: Path) -> None:
    run("msgmerge", "--quiet", "--no-fuzzy-matching", *_STEADY, "--output-file", catalog, catalog, template)
    run("msgattrib", "--no-obsolete", *_STEADY, "--output-file", catalog, catalog)
    run("msgfmt", "--check-format", "--output-file", catalog.with_suffix(".mo"), catalog)


def main() -> None:
    settings.configure()
    with TemporaryDirectory() as folder:
        for domain in DOMAINS:
            template = write_template(domain, Path(folder))
            for catalog in (catalog_path(language, f"{domain}.po") for language in TRANSLATED):
                update(catalog, template)
                if missing := run("msgattrib", "--untranslated", "--no-wrap", catalog).partition("\n\n")[2]:
                    print(
                        f"# Translate these in {catalog.relative_to(ROOT)}, then run this again:\n\n{missing}"
                    )


if __name__ == "__main__":
    main()
