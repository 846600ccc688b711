# Subgroup operations in each block of control flow, under each promise of where invocations are together again.
# See docs/subgroups.md.
format: 1
suite: spirv.reconvergence

axes:
  constructs: [if, else, switch, fall, default, block, while, for, do, loop, once, continuing, call]
  ways: [break, continue, switch_break, return]
  # A promise for a workgroup or a subgroup binds only where all of it takes one way, at least at first.
  steering:
    divergent: {steer: divergent}
    mixed: {steer: uniform divergent}
    inner: {steer: uniform uniform divergent}
  probing:
    sums: {probe: add count scan}
    ballots: {probe: ballot}
    counts: {probe: count}
    firsts: {probe: first elect ballot}

defaults:
  template: flow.spvasm
  rows: 192
  buffers: {a: "picks(uniform(512, 0, max))"}
  vars:
    local_size: 48
    uniform_in: "{{ 'workgroup' if reconvergence == 'workgroup' else 'subgroup' }}"
    # The lengths of the words deal out the other choices, which would otherwise multiply the cases.
    probe: "{{ ['add count scan', 'ballot', 'count', 'first elect ballot'][(nest ~ reconvergence) | length % 4] }}"
    steer: "{{ ['uniform divergent', 'divergent', 'uniform uniform divergent'][nest | length % (2 if reconvergence == 'maximal' else 3)] }}"
    exit: "{{ ['guarded', 'direct'][nest | length % 7 % 2] }}"

cases:
  - name: pair
    matrix: {reconvergence: promises, outer: constructs, inner: constructs}
    when: reconvergence == "maximal" or outer in ["if", "switch", "while", "for", "call"]
    vars: {nest: "{{ outer }} {{ inner }}"}

  - name: exit
    matrix: {reconvergence: promises, outer: [if, while, for, do, call], middle: [if, fall, while, do], inner: [else, switch, for], way: ways}
    when:
      - way not in ["break", "continue"] or inner == "for" or middle in ["while", "do"] or outer in ["while", "for", "do"]
      - way != "switch_break" or inner == "switch" or (inner == "else" and middle == "fall")
      - reconvergence == "maximal" or (outer in ["for", "call"] and middle != "do")
    vars: {nest: "{{ outer }} {{ middle }} {{ inner }} {{ way }}"}

  # The shapes that compilers most often get wrong, with each kind of operation and condition.
  - name: shape
    matrix:
      reconvergence: promises
      shape:
        break: {nest: while if break}
        continue: {nest: for if continue}
        inner_break: {nest: for while break}
        return: {nest: for call while return}
        fall: {nest: for fall switch_break}
      probing: probing
    spread: {steering: steering, carry: [phi, Function, Private]}

  - name: stage
    matrix:
      reconvergence: [workgroup, maximal]
      shape: {break: {nest: while if break}, return: {nest: for call else return}, fall: {nest: do fall continue}}
      stage: [vertex, tess_control, tess_eval, geometry, fragment]
    vars: {steer: divergent}
