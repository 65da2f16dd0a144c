"""One piece of evidence of each kind."""

import json

CSV = """Lab results,,
model,battery,note
Aster,9 hours,"heavy, and ""loud""
under load"
Birch,14 hours,quiet
"""
SHEET = r"""## Prices

| model | price | seller |
|---|---|---|
| Aster | $1,299 | A\|B |
| Birch | $899 | Cedar |

Both ship today.
"""
RECORDS = json.dumps([{"model": "Aster", "kg": 1.9, "city": "北京"}, {"kg": 1.2, "model": "Birch"}])
NESTED = '{"order":{"id":12345678901234567890123,"total":1.10,"tags":[],"note":"\\u5df2\\u53d1\\u8d27"}}'
PATCH = (
    "diff --git a/auth.py b/auth.py\n--- a/auth.py\n+++ b/auth.py\n@@ -1,4 +1,3 @@\n"
    " def is_expired(now):\n--- strict\n-    return now > expires_at\n+    return now >= expires_at\n"
)
REPORT = """<?xml version="1.0" encoding="utf-8"?>
<testsuite name="nightly" tests="3"><!-- <testcase name="ghost"/> -->
  <testcase classname="tests.auth" name="test_登录"/>
  <testcase classname="tests.auth" name="test_slow"><skipped message="too slow"/></testcase>
  <testcase classname="tests.auth" name="test_expiry">
    <failure message="assert 401 &lt; 200"><![CDATA[token &amp; <b> was not refreshed]]></failure>
  </testcase>
</testsuite>"""
PDF = "The warranty lasts a year.\n\f\fRepairs are done on site.\n\f"
PROSE = "# Birch\n\nBirch costs $899. 它的电池续航十四小时。\n"

KINDS = {
    "lab.csv": CSV,
    "prices.xlsx": SHEET,
    "weights": RECORDS,
    "order": NESTED,
    "fix": PATCH,
    "junit.xml": REPORT,
    "terms.pdf": PDF,
    "birch.md": PROSE,
}
