"""Chart kernels that any plugin may use. They run without the GIL.

`rules.Rules` describes a weighted grammar, `dense` sweeps it in SIMD lanes, and `search` uses
that to prune the `forest.Forest` of a finer grammar. A forest answers every question of a parse,
whichever model built it; `parses.ForestParse` puts the answers as trees and parts, and
`mending.MendingParse` imposes the known ones that a grammar cannot derive.
"""
