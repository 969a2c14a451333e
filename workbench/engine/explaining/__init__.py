"""Why a verdict is what it is: the node behind it, a change that would lift it, and its proof in steps."""
