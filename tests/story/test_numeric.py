import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from graphcore.story.numeric import arrays, bilayer, neighbours
from graphcore.story.numeric.bilayer import Elements, Omega, compare, refine
from graphcore.story.numeric.linkage import average_linkage
from graphcore.story.papers.clustering import NOISE, dbscan, joint_relevance, kmeans, silhouette
from graphcore.story.papers.dbn import encode, new_dbn, standardise, train_dbn
from graphcore.story.papers.gat import new_layer, sharpened, train_gat, two_hops
from graphcore.story.papers.insertion import insert_greedily
from graphcore.story.topic_names import text_rank

pytestmark = pytest.mark.slow

GROUPS = torch.arange(60) % 3


def seeded():
    return torch.Generator().manual_seed(0)


def blobs(noise=0.4):
    random = seeded()
    return normalize(
        torch.randn(3, 24, generator=random)[GROUPS] + noise * torch.randn(60, 24, generator=random)
    )


def together(labels):
    return (labels[:, None] == labels).tolist()


def on_circle(*degrees):
    angles = torch.tensor(degrees).deg2rad()
    return torch.column_stack([angles.cos(), angles.sin()])


def refined_blobs(held=torch.Tensor.numpy, noise=0.4):
    text, rows = blobs(noise), torch.arange(60)
    elements = Elements(*map(held, (text.flip(0), torch.zeros(60, 2, dtype=torch.long), rows % 5, rows)))
    omega = Omega(held(torch.ones(4) / 4), held(torch.tensor([0.8, *[0.02] * 10])))
    return refine(held(text), elements, omega, 0.65, 8)


def test_blocks_and_either_way_of_ranking_give_the_same_neighbours(monkeypatch):
    whole = neighbours.nearest(blobs().numpy(), 5)[1].tolist()
    monkeypatch.setattr(arrays, "BLOCK", 7)
    monkeypatch.setattr(neighbours, "SORTED_WHOLE", 0)
    assert neighbours.nearest(blobs().numpy(), 5)[1].tolist() == whole
    assert neighbours.nearest(blobs(), 5)[1].tolist() == whole


@pytest.mark.parametrize("held", [torch.Tensor.numpy, torch.Tensor.clone])
def test_the_environment_is_the_weighted_sum_of_the_top_five(held):
    refined = refined_blobs(held)
    correlations = (refined.features * refined.features[0]).sum((1, 2)).tolist()
    best = sorted(range(1, 60), key=correlations.__getitem__)[-5:]
    expected = normalize(sum(correlations[row] * blobs()[row] for row in best), dim=0)
    assert refined.environment[0].tolist() == pytest.approx(expected.tolist(), abs=1e-5)
    [[correlation, _, text, _, *roles]] = compare(refined, held(torch.tensor([[0, 5]]))).tolist()
    assert (correlation, text) == pytest.approx((correlations[5], float(blobs()[0] @ blobs()[5])), abs=1e-5)
    assert roles == pytest.approx([float(blobs()[59] @ blobs()[54]), 0, 0, 0, 0], abs=1e-5)


def test_a_long_life_finds_its_neighbours_from_shortlists(monkeypatch):
    expected = refined_blobs(noise=1.5).neighbours[:, :5].tolist()
    monkeypatch.setattr(bilayer, "ALL_PAIRS", 0)
    monkeypatch.setattr(neighbours, "SHORTLISTED_BLOCK", 2)
    assert refined_blobs(noise=1.5).neighbours[:, :5].tolist() == expected


def test_a_long_life_is_linked_region_by_region(monkeypatch):
    monkeypatch.setattr(neighbours, "REGION", 16)
    features = blobs().numpy()
    regions = neighbours.regions(features)
    assert max(map(len, regions)) <= 16
    assert sorted(np.concatenate(regions)) == list(range(60))
    assert together(average_linkage(features, 0.6)) == together(GROUPS)
    assert len(set(average_linkage(features, 0.999))) == 60
    assert set(average_linkage(np.ones((99, 1), np.float32), 0.2)) == {0}


def test_average_linkage_agrees_with_joining_one_pair_at_a_time():
    features = blobs(1.5)[:25]
    clusters = [[row] for row in range(25)]
    while True:
        score, a, b = max(
            (float((features[a] @ features[b].T).mean()), a, b) for a, b in combinations(clusters, 2)
        )
        if score < 0.2:
            break
        clusters = [cluster for cluster in clusters if cluster not in (a, b)] + [a + b]
    expected = torch.tensor(
        [next(min(cluster) for cluster in clusters if row in cluster) for row in range(25)]
    )
    assert 1 < len(clusters) < 25
    assert together(average_linkage(features, 0.2)) == together(expected)
    assert average_linkage(torch.ones(9, 1), 0.2).tolist() == [0] * 9


def test_dbscan_follows_chains_and_leaves_noise():
    assert dbscan(on_circle(0.0, 20, 40, 60, 180, 190, 270), 0.9, 2).tolist() == [0, 0, 0, 0, 1, 1, NOISE]


def test_kmeans_and_the_silhouette_find_the_groups():
    labels, _ = kmeans(blobs(), 3)
    assert together(labels) == together(GROUPS)
    assert silhouette(torch.tensor([[0.0], [1], [4], [5]]), torch.tensor([0, 0, 1, 1])) == pytest.approx(
        47 / 63
    )


def test_the_dbn_learns_to_reconstruct_and_keeps_groups_apart():
    visible, start = standardise(blobs()), new_dbn((24, 16, 8), seeded())
    trained = train_dbn(start, visible, 200, 0.02, seeded())
    before, after = (
        (rbm.hidden(visible) @ rbm.weight.T + rbm.visible_bias - visible).square().mean()
        for rbm in (start[0], trained[0])
    )
    assert after < before / 3
    assert together(kmeans(encode(trained, visible)[-1], 3)[0]) == together(GROUPS)


def test_attention_reaches_a_neighbours_close_neighbour_only():
    reach = two_hops(on_circle(0.0, 45, 70, -45, -95), 0.6, 0.8)
    assert sorted(reach.rows[0][reach.allowed[0]].tolist()) == [0, 1, 2, 3]


def test_self_supervision_lowers_the_loss_and_relates_each_group():
    features = blobs()
    dbn = train_dbn(new_dbn((24, 16, 8), seeded()), standardise(features), 200, 0.02, seeded())
    trained = train_gat(
        features, dbn, new_layer(16, 8, features.device, seeded()), two_hops(features, 0.6, 0.8), 60, seeded()
    )
    assert trained.losses[-1] < trained.losses[0]
    relevance = joint_relevance(trained.features, trained.clusters, 0.6, 2)
    same = GROUPS[:, None] == GROUPS
    assert relevance[same].min() > 0
    assert relevance[~same].max() == 0
    assert sharpened(torch.tensor([[0.6, 0.4], [0.4, 0.6]]))[0, 0] == pytest.approx(0.36 / 0.52)


def test_greedy_insertion_takes_the_most_relevant_gap_that_the_window_allows():
    years, dated = torch.tensor([1960.0, 1970, 1980, 1990, 0]), torch.tensor([True] * 4 + [False])
    relevance, windows = torch.zeros(5, 5), torch.tensor([[1900.0, 2020]] * 5)
    assert insert_greedily(years, dated, windows, relevance, 0.5)[4] == 1985, (
        "a tie goes beside the last told"
    )
    relevance[4, :2] = 1
    assert insert_greedily(years, dated, windows, relevance, 0.5)[4] == 1965
    windows[4, 0] = 1974
    assert insert_greedily(years, dated, windows, relevance, 0.5)[4] == 1977


def test_text_rank_puts_the_connecting_word_first():
    assert text_rank([["ward", "Nurse"], ["nurse", "uniform"], ["night", "nurse"], ["cat"]])[0] == "Nurse"
    assert text_rank([[]]) == []


def test_the_device_check_finds_that_torch_and_numpy_agree():
    command = [sys.executable, "-m", "benchmarks.speed.story_devices", "--events", "200", "--against", "cpu"]
    run = subprocess.run(command, capture_output=True, text=True, check=False, cwd=Path(__file__).parents[2])
    assert run.returncode == 0, run.stderr
    assert "bilayer refinement" in run.stdout
