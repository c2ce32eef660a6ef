"""Puts new values into the columns of a sentence of CoNLL-U."""


def filled(str text not None, list tags not None, list arcs, misc):
    """The text with new UPOS and, unless ``arcs`` is None, a new HEAD, DEPREL and DEPS in one.

    New arcs outdate the enhanced graph, so its empty nodes are left out. If there is a function
    ``misc``, it makes each word's MISC from the word's number and the old one.
    """
    cdef list pieces = []
    cdef Py_ssize_t size = len(text), start = 0, copied = 0, word = 0, at, end, count
    cdef Py_ssize_t[9] tabs
    cdef Py_UCS4 kind
    while start < size:
        at, end = start, text.find("\n", start)
        end = size if end < 0 else end
        while at < end and "0" <= text[at] <= "9":
            at += 1
        kind = text[at] if start < at < end else "#"
        if kind == "." and arcs is not None:
            pieces.append(text[copied : max(start - (end == size), copied)])
            copied = min(end + 1, size)
        elif kind == "\t":
            count = 0
            while at < end and count < 9:
                tabs[count] = at
                count += text[at] == "\t"
                at += 1
            if count < 9 or word >= len(tags) or (arcs is not None and word >= len(arcs)):
                raise ValueError("the lines do not fit the words")
            pieces.append(text[copied : tabs[2] + 1])
            pieces.append(tags[word])
            copied = tabs[3]
            if arcs is not None:
                pieces.append(text[copied : tabs[5] + 1])
                pieces.append(arcs[word])
                copied = tabs[8]
            word += 1
            if misc is not None:
                pieces += text[copied : tabs[8] + 1], misc(word, text[tabs[8] + 1 : end])
                copied = end
        start = end + 1
    pieces.append(text[copied:])
    return "".join(pieces).removesuffix("\n")
