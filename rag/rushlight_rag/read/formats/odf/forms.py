"""What the fields of an OpenDocument form hold."""

from xml.etree.ElementTree import Element

from rushlight_rag.read.formats.containers.xml import integer
from rushlight_rag.read.formats.model.symbols import check_box


def control_values(forms: Element) -> dict[str, str]:
    """By id. Controls are listed apart from where they are drawn."""
    return {control.attrib["id"]: _value(control) for control in forms.iter() if "id" in control.attrib}


def _value(control: Element) -> str:
    if control.tag in ("checkbox", "radio"):
        is_checked = control.get("current-state") == "checked" or control.get("current-selected") == "true"
        return f"{check_box(is_checked)} {control.get('label', '')}"
    if control.tag == "listbox":
        return ", ".join(each.get("label", "") for each in control if each.get("current-selected") == "true")
    if control.tag in ("password", "hidden"):
        return ""
    return control.get("current-value") or control.get("label") or control.get("value", "")


def field_value(field: Element) -> str:
    """Of a check box or a list that came from Word."""
    pairs = [(each.get("name"), each.get("value", "")) for each in field.iter("param")]
    if field.get("type", "").endswith("FORMCHECKBOX"):
        return check_box(dict(pairs).get("Checkbox_Checked") == "true")
    chosen = integer(dict(pairs).get("Dropdown_Selected"))
    return "".join([value for name, value in pairs if name == "Dropdown_ListEntry"][chosen : chosen + 1])
