import asyncio

import pytest
from filelock import FileLock
from rattler import Gateway
from rattler.networking import Client
from rattler.package_streaming import download_and_extract

from graphcore.language.analyser import load_analyser
from graphcore.language.settings import LanguageSettings
from graphcore.resources import cache_folder


@pytest.fixture(scope="session")
def analyser():
    return load_analyser(LanguageSettings())


@pytest.fixture(scope="session")
def italian_pipeline():
    """The folder of spaCy's it_core_news_md, fetched once from conda-forge."""
    folder = cache_folder() / "tests" / "it_core_news_md"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            unfinished = folder.with_suffix(".unfinished")
            asyncio.run(fetch("spacy-model-it_core_news_md 3.8.*", unfinished))
            unfinished.rename(folder)
    return next(folder.glob("**/config.cfg")).parent


async def fetch(package, into):
    [records] = await Gateway().query(["conda-forge"], ["noarch"], [package], recursive=False)
    await download_and_extract(Client(), records[0].url, into)
