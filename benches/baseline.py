"""What a team might write instead: count failures by their message, with the standard library's XML parser."""

import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

messages = Counter(
    re.sub(r"[0-9]+", "#", failure.get("message", ""))
    for report in Path(sys.argv[1]).iterdir()
    for failure in ElementTree.parse(report).iterfind(".//testcase/failure")
)
for message, count in messages.most_common(10):
    print(count, message)
