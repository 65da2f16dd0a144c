"""Skills as people upload them."""

import base64
import io
import zipfile

SKILLS = "/projects/default/skills"
DESCRIPTION, BODY = "Compare laptops. Use when prices matter.", "# Steps\n\nThe Cedar costs $450."


def skill_file(name="laptops", more="", body=BODY, description=DESCRIPTION):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\n\n{body}\n"


def zip_of(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return buffer.getvalue()


def upload(admin, data, path=SKILLS, expect=201):
    data = zip_of(data) if isinstance(data, dict) else data
    body = {"text": data} if isinstance(data, str) else {"base64": base64.b64encode(data).decode()}
    return admin.post(path, body, expect)
