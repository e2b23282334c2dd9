"""What the library tells its callers about agents and models, before it builds one."""

from pathlib import Path

import pytest

from plyforge import AgentError, ModelError
from plyforge.amazons import Position
from plyforge.amazons.agents.names import built_in_agents, model_info, timed_agent
from plyforge.core.modelfile import BUNDLED, read_file


class FirstMove:
    def choose(self, position):
        return position.legal_moves()[0]


def test_zero_is_offered_only_where_a_network_is_bundled():
    anywhere = {"best": True, "mcts": True, "alphabeta": True, "greedy": False, "random": False}
    for size in range(4, 11):
        bundled = (BUNDLED / f"amazons-{size}x{size}-zero.safetensors").is_file()
        assert built_in_agents(size) == anywhere | ({"zero": True} if bundled else {})


def test_metadata_tells_how_a_model_plays():
    path = BUNDLED / "amazons-classic.safetensors"
    assert model_info(path, read_file(path).metadata) == ("mcts", None, False)
    path = BUNDLED / "amazons-6x6-zero.safetensors"
    zero = dict(read_file(path).metadata)
    assert model_info(path, zero) == ("zero", 6, False)
    assert model_info(path, zero | {"network": '{"module": "Mine"}'}) == ("zero", 6, True)
    assert model_info(path, zero | {"kind": "ntuple"}) is None
    with pytest.raises(ModelError, match="damaged"):
        model_info(Path("model"), zero | {"network": "{"})


@pytest.mark.parametrize("agent", ["mcts:nodes=1", "zero:sims=1"])
def test_a_move_time_replaces_an_agents_own_budget(agent):
    advice = timed_agent(agent, 6, 0.2, threads=1, seed=0).analyse(Position.start(6))
    assert advice.seconds > 0.15


def test_a_users_agent_cannot_be_given_a_move_time():
    with pytest.raises(AgentError, match="keeps its own time"):
        timed_agent(FirstMove(), 6, 0.2, threads=1, seed=0)
