"""LearnPSDD (Liang, Bekker and Van den Broeck) and its relatives: Split, Clone, and a greedy search over them."""
