"""One small saved object of every kind, and what it must answer once loaded.

`python -m tests.store.cases` writes the archive of the current format. Once a format is released,
its archive must not be made again: that would hide the very break that it is there to catch.
`format-1.tar.xz` was written with the package of commit 08be148 on the path.
"""

import json
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

import dskclust as dc

ENGLISH = [
    "printer toner paper jam tray scanner duplex cartridge queue pages",
    "password login locked reset account expired username token code authenticator",
    "invoice refund charged card payment receipt subscription tax price overdue",
    "wifi router vpn connection dropped latency cable firewall signal proxy",
    "the is and my of please help urgent today again",
]
RUSSIAN = [
    "принтер принтера бумага бумаги картридж печатает лоток сканер",
    "пароль пароля учётная запись заблокирован сбросить входа логин",
    "оплата оплаты возврат карта картой подписка налог счёт",
    "сеть сети роутер кабель сигнал соединение задержка прокси",
    "и в не на что это пожалуйста помогите срочно снова",
]
CHINESE = [
    "打印机 墨盒 卡纸 扫描 双面 纸张 队列 页面",
    "密码 登录 锁定 重置 账户 过期 用户名 验证码",
    "发票 退款 收费 银行卡 付款 收据 订阅 价格",
    "网络 路由器 连接 延迟 网线 防火墙 信号 代理",
    "的 了 我们 请 帮忙 紧急 今天 再次",
]


def topics_of(count, n_topics):
    return np.arange(count) % n_topics


def texts(count, seed, n_topics=3, words=ENGLISH, space=" "):
    """Each takes words from its topic's line of `words`, and from the last line."""
    rng = np.random.RandomState(seed)
    lines = [line.split() for line in words]
    return [
        space.join([*rng.choice(lines[topic], 7), *rng.choice(lines[-1], 3)])
        for topic in topics_of(count, n_topics)
    ]


def counts(count, seed):
    rates = np.where(np.arange(30) // 10 == topics_of(count, 3)[:, None], 1.2, 0.08)
    return sp.csr_array(np.random.RandomState(seed).poisson(rates).astype(float))


def points(count, seed):
    return 4 * np.eye(3, 4)[topics_of(count, 3)] + np.random.RandomState(seed).randn(count, 4) / 2


def text(count, seed):
    """The last two are off topic and blank."""
    return [*texts(count, seed), "lunch is late", ""]


def repeated(count, seed):
    return texts(count, seed) + ["thanks for the quick answer"] * (count // 2)


def russian(count, seed):
    return texts(count, seed, words=RUSSIAN)


def chinese(count, seed):
    return texts(count, seed, words=CHINESE, space="")


def frame(count, seed):
    ids = [f"T-{seed}-{row}" for row in range(count)]
    columns = {"ticket": ids, "subject": texts(count, seed + 9), "body": texts(count, seed)}
    return pd.DataFrame(columns)


def embedded(count, seed):
    return pd.DataFrame({"text": texts(count, seed), "vector": list(points(count, seed))})


def byte_vectors(count, seed):
    """Format 1 took whole vectors from 0 up for counts."""
    vectors = np.rint(np.abs(points(count, seed)) * 20)
    return pd.DataFrame({"text": texts(count, seed), "vector": list(vectors)})


def weights(count, seed):
    return counts(count, seed) / 7


def by_spaces(document):
    return document.split()


def without_digits(document):
    return document.lower().replace("0", "")


@dataclass
class Case:
    """`make` takes `data(90, 0)` and returns what is saved. `data(9, 1)` is then put to it."""

    data: Callable[[int, int], Any]
    make: Callable[[Any], Any]
    functions: dict[str, Any] = field(default_factory=dict)


def fit(data, **options):
    return Case(data, lambda source: dc.cluster(source, **options))


def bare(data, estimator):
    return Case(data, estimator.fit)


def with_functions(**functions):
    vectorizer = dc.TfidfVectorizer(**functions)
    return Case(text, lambda s: dc.cluster(s, vectorizer=vectorizer, n_clusters=3), functions)


def deep(source):
    return dc.cluster(source, method="rachet", n_clusters=3, n_leaves=12)


RESULTS = {
    "dsnn": fit(text),
    "dsnn-classic": fit(text, variant="classic"),
    "rachet": Case(text, deep),
    "rachet-classic": fit(text, method="rachet", variant="classic", n_clusters=3),
    "snn": fit(text, method="snn"),
    "kmeans": fit(text, method="kmeans", n_clusters=3),
    "bisection": fit(text, method="bisection", n_clusters=3),
    "many-clusters": fit(text, n_clusters=12),
    "repeated": fit(repeated),
    "no-text": fit(text, keep_text=False),
    "columns": fit(frame, text_column=["subject", "body"], id_column="ticket"),
    "russian": fit(russian),
    "chinese": fit(chinese),
    "pairs": fit(text, vectorizer=dc.TfidfVectorizer(ngram_range=(1, 2), stop_words=["the"])),
    "tokenizer": with_functions(tokenizer=by_spaces, preprocessor=without_digits),
    "analyzer": with_functions(analyzer=by_spaces),
    "vectors": fit(embedded, vector_column="vector"),
    "vectors-whole": fit(byte_vectors, vector_column="vector"),
    "vectors-euclidean": fit(embedded, vector_column="vector", metric="euclidean"),
    "matrix": fit(counts),
    "matrix-weights": fit(weights),
    "matrix-kmeans": fit(counts, method="kmeans", n_clusters=3),
    "matrix-euclidean": fit(points, metric="euclidean"),
    "updated": Case(text, lambda s: dc.cluster(s, n_clusters=3).update(texts(160, 2, 4))),
    "cut-coarser": Case(text, lambda s: dc.cluster(s, n_clusters=3).cut(2)),
    "cut-finer": Case(text, lambda s: deep(s).cut(7)),
}
BARE = {
    "bare-dsnn": bare(counts, dc.DSNN(3, random_state=np.random.RandomState(1))),
    "bare-dsnn-points": bare(points, dc.DSNN(3)),
    "bare-dsnn-euclidean": bare(points, dc.DSNN(metric="euclidean")),
    "bare-dsnn-classic": bare(counts, dc.DSNN(variant="classic")),
    "bare-rachet": bare(counts, dc.RACHET(3)),
    "bare-rachet-classic": bare(counts, dc.RACHET(3, variant="classic")),
    "bare-snn": bare(counts, dc.SNN()),
    "bare-kmeans": bare(counts, dc.KMeans(3)),
    "bare-kmeans-euclidean": bare(points, dc.KMeans(3, metric="euclidean")),
    "bare-bisection": bare(counts, dc.GraphBisection(3)),
    "bare-transformer": bare(counts, dc.TfidfTransformer(sublinear_tf=True, dtype=np.float64)),
    "bare-vectorizer": bare(text, dc.TfidfVectorizer()),
    "bare-vectorizer-russian": bare(russian, dc.TfidfVectorizer()),
    "bare-vectorizer-chars": bare(
        text, dc.TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3), max_features=40)
    ),
    "bare-vectorizer-given": bare(
        text, dc.TfidfVectorizer(vocabulary={"jam": 1, "é": 0}, stop_words=frozenset(["x"]))
    ),
    "bare-vectorizer-tokenizer": Case(
        text, dc.TfidfVectorizer(tokenizer=by_spaces).fit, {"tokenizer": by_spaces}
    ),
    "unfitted-dsnn": Case(counts, lambda _: dc.DSNN(5, n_neighbors=7)),
    "unfitted-vectorizer": Case(text, lambda _: dc.TfidfVectorizer(min_df=3, max_df=0.5)),
}
CASES = RESULTS | BARE
_FITTED = (
    *("labels_", "leaf_labels_", "confidence_", "core_sample_indices_", "linkage_matrix_"),
    *("n_clusters_", "n_features_in_", "bytes_sent_", "cluster_centers_", "inertia_", "n_iter_"),
    *("idf_", "document_frequency_", "n_neighbors_", "min_shared_", "min_samples_"),
)


def answers(name, saved):
    """What `saved` holds and what it says of new data, as lists by name."""
    new = CASES[name].data(9, 1)
    found = _of_result(saved, new) if name in RESULTS else _of_estimator(saved, new)
    dense = {key: value.toarray() if sp.issparse(value) else value for key, value in found.items()}
    return {key: np.ravel(value).tolist() for key, value in dense.items()}


def _of_result(result, new):
    found = {f"table {name}": result.table[name] for name in ("id", "cluster", "confidence")}
    found |= {f"clusters {name}": result.clusters[name] for name in ("cluster", "size")}
    found["tree size"] = np.sort(result.tree["size"])
    found["estimator"] = type(result.estimator).__name__
    found["vectorizer"] = type(result.vectorizer).__name__
    if result.changes is not None:
        found |= {f"changes {name}": result.changes[name] for name in ("added", "is_new")}
    if hasattr(result.estimator, "predict"):
        labels = result.assign(new).to_pandas()
        found |= {f"new {name}": labels[name] for name in ("id", "cluster", "confidence")}
    return found


def _of_estimator(estimator, new):
    found = {name: getattr(estimator, name) for name in _FITTED if hasattr(estimator, name)}
    is_fitted = bool(found)
    plain = bool | int | float | str | None
    for name, value in estimator.get_params().items():
        found[f"parameter {name}"] = repr(value) if isinstance(value, plain) else "given"
    if is_fitted and hasattr(estimator, "predict"):
        found["new"] = estimator.predict(new)
    if is_fitted and hasattr(estimator, "transform"):
        found["new"] = estimator.transform(new).compute()
    if is_fitted and isinstance(estimator, dc.TfidfVectorizer):
        found["terms"] = estimator.get_feature_names_out()
    return found


def main():
    with tempfile.TemporaryDirectory() as scratch:
        for name, case in CASES.items():
            folder, made = Path(scratch, name), case.make(case.data(90, 0))
            made.save(folder)
            (folder / "report.html").unlink(missing_ok=True)
            Path(scratch, f"{name}.json").write_text(json.dumps(answers(name, made)))
        version = json.loads((folder / "model.json").read_text())["version"]
        shutil.make_archive(Path(__file__).parent / f"format-{version}", "xztar", scratch)


if __name__ == "__main__":
    main()
