"""Play some Amazons moves, map the territory, and ask an agent of your own for advice.

From this folder, it also works as `plyforge play amazons --size 6 --agent amazons_basics:Roomy`.
"""

from plyforge import amazons


class Roomy:
    """Leaves its own amazons many landing squares, and the opponent's few."""

    def choose(self, position):
        return max(position.legal_moves(), key=lambda move: self.lead(position.play(move)))

    def lead(self, after):
        mine, theirs = (
            sum(len(after.landings(amazon)) for amazon in after.amazons(side))
            for side in (after.turn.other, after.turn)
        )
        return mine - theirs


if __name__ == "__main__":
    position = amazons.Position.start(6).play("b1-b4/e4").play("b6-d4/d1")
    print(f"{position}\n{position.fen}\n{len(position.legal_moves())} legal moves\n")

    mapped = amazons.territory(position)
    for side in amazons.Side:
        print(f"{side.title()} gets first to", *mapped.owned(side))

    for name, agent in (("greedy", "greedy"), ("Roomy", Roomy())):
        print(f"{name} would play {amazons.advise(position, agent).best}")
