"""Writes the timings as an OpenDocument spreadsheet with a 3-D column chart."""

from pathlib import Path
from typing import Any

from odf import chart, draw, element, namespaces, opendocument, style, table, text  # type: ignore[import-untyped]

SHEET = "Timings"
SIZE = {"width": "16cm", "height": "11cm"}
COLUMNS = {"B": "#004586", "C": "#ff950e"}


def holding(parent: Any, *children: Any) -> Any:
    for child in children:
        parent.addElement(child)
    return parent


def add_style(document: Any, family: str, *properties: Any) -> Any:
    name = f"style{len(document.automaticstyles.childNodes)}"
    added = holding(style.Style(name=name, family=family), *properties)
    document.automaticstyles.addElement(added)
    return added


def realistic_lights() -> list[Any]:
    """LibreOffice calls a look "Realistic" when it has this lighting, smooth shading and edges rounded by 5%."""
    light = (namespaces.DR3DNS, "light")  # odfpy's own dr3d.Light takes no attributes
    return [
        element.Element(qname=light, direction="(0 0 1)", enabled="false", specular="true"),
        element.Element(qname=light, direction="(0 0 1)", enabled="true", specular="false", diffusecolor="#808080"),
    ]


def column_chart(last_row: int) -> Any:
    document = opendocument.OpenDocumentChart()

    def styled(*properties: Any) -> Any:
        return add_style(document, "chart", *properties)

    def title(kind: Any, words: str, points: int, angle: int = 0) -> Any:
        look = styled(style.ChartProperties(rotationangle=angle), style.TextProperties(fontsize=f"{points}pt"))
        return holding(kind(stylename=look), text.P(text=words))

    def cells(column: str) -> str:
        return f"{SHEET}.{column}2:{SHEET}.{column}{last_row}"

    def axis(dimension: str, *children: Any) -> Any:
        look = styled(style.ChartProperties(displaylabel="true"))
        return holding(chart.Axis(dimension=dimension, name=f"primary-{dimension}", stylename=look), *children)

    plot = holding(
        chart.PlotArea(
            stylename=styled(style.ChartProperties(threedimensional="true", rightangledaxes="true")),
            shademode="gouraud",
            ambientcolor="#999999",
            projection="parallel",
        ),
        *realistic_lights(),
        axis("x", title(chart.Title, "n (elements)", 10), chart.Categories(cellrangeaddress=cells("A"))),
        axis("y", title(chart.Title, "time (milliseconds)", 10, angle=90), chart.Grid(attributes={"class": "major"})),
    )
    for column, color in COLUMNS.items():
        look = styled(style.GraphicProperties(fillcolor=color, stroke="none", edgerounding="5%"))
        plot.addElement(
            chart.Series(valuescellrangeaddress=cells(column), labelcelladdress=f"{SHEET}.{column}1", stylename=look)
        )
    for side in chart.Wall, chart.Floor:
        plot.addElement(side(stylename=styled(style.GraphicProperties(fill="solid", fillcolor="#e6e6e6"))))
    document.chart.addElement(
        holding(
            chart.Chart(attributes={"class": "chart:bar"}, **SIZE),
            title(chart.Title, "Vector magnitude with Thrust", 15),
            title(chart.Subtitle, "Two-part against fused, the upload included", 11),
            chart.Legend(legendposition="bottom"),
            plot,
        )
    )
    return document


def cell(value: int | str) -> Any:
    kind = {"valuetype": "string"} if isinstance(value, str) else {"valuetype": "float", "value": value}
    return holding(table.TableCell(**kind), text.P(text=str(value)))


def write_spreadsheet(
    path: Path, sizes: list[int], charted: dict[str, list[int]], others: dict[str, list[int]]
) -> None:
    """One row for each size and one column for each named series. `charted` has two."""
    series = charted | others
    header = ["n", *series]
    rows = [header, *zip(sizes, *series.values(), strict=True)]

    document = opendocument.OpenDocumentSpreadsheet()
    picture = draw.Object(href=document.addObject(column_chart(len(rows))))
    unframed = add_style(document, "graphic", style.GraphicProperties(stroke="none"))
    frame = holding(draw.Frame(stylename=unframed, x="0.2cm", y=f"{0.5 * len(rows) + 0.5}cm", **SIZE), picture)
    wide = add_style(document, "table-column", style.TableColumnProperties(columnwidth="3.3cm"))
    right = add_style(document, "table-cell", style.ParagraphProperties(textalign="end"))
    document.spreadsheet.addElement(
        holding(
            table.Table(name=SHEET),
            holding(table.Shapes(), frame),
            table.TableColumn(stylename=wide, defaultcellstylename=right, numbercolumnsrepeated=len(header)),
            *(holding(table.TableRow(), *map(cell, row)) for row in rows),
        )
    )
    document.save(str(path))
