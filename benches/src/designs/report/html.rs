//! The whole run as one web page, with no script and nothing to fetch.

use super::chart::LogScale;
use super::{METHOD, Section, crossovers, duration, escape, figure, flip_chart};
use crate::designs::{Measured, Row};

/// The page. Each of `notes` becomes a paragraph under the heading.
pub fn html(notes: &[String], sections: &[Section]) -> String {
    let mut page = format!(
        "<!doctype html>\n<html lang='en'>\n<meta charset='utf-8'>\n\
         <meta name='viewport' content='width=device-width, initial-scale=1'>\n\
         <link rel='icon' href='data:,'>\n<title>Tierra design lab</title>\n\
         <style>\n{}</style>\n<h1>Tierra design lab</h1>\n",
        include_str!("page.css")
    );
    for note in notes.iter().map(String::as_str).chain([METHOD]) {
        page += &format!("<p>{}</p>\n", escape(note));
    }
    page += "<nav><ol>\n";
    for Section { topic, .. } in sections {
        page += &format!(
            "<li><a href='#{}'>{}</a></li>\n",
            topic.name,
            escape(topic.title)
        );
    }
    page += "</ol></nav>\n";
    for Section { topic, studies } in sections {
        let (title, setting) = (escape(topic.title), escape(topic.setting));
        page += &format!("<h2 id='{}'>{title}</h2>\n<p>{setting}</p>\n", topic.name);
        if let Some(chart) = flip_chart(studies) {
            page += &format!("<figure>{chart}</figure>\n<ul>\n");
            for crossover in crossovers(studies) {
                page += &format!("<li>{}</li>\n", escape(&crossover.to_string()));
            }
            page += "</ul>\n";
        }
        page.extend(studies.iter().map(table));
    }
    page + "</html>\n"
}

fn table(study: &Measured) -> String {
    let (id, round) = (escape(&study.id), escape(&study.round));
    let mut table = format!(
        "<h3>{round} <code>{id}</code></h3>\n<div class='scroll'><table>\n<tr><th>host<th>design\
         <th>time per round (log scale)<th>time<th>vs host<th>vs all<th>bytes<th>tables\n"
    );
    let times = study
        .rows
        .iter()
        .filter_map(|row| Some(row.outcome.as_ref().ok()?.seconds));
    let scale = times.clone().next().map(|_| LogScale::around(times));
    table.extend(study.rows.iter().map(|one| row(study, one, scale)));
    if let Some(scale) = scale {
        table += "<tr class='axis'><td><td><td><div>";
        for (place, time) in scale.ticks() {
            table += &format!("<span style='left:{:.1}%'>{time}</span>", place * 100.0);
        }
        table += "</div><td colspan='5'>\n";
    }
    table + "</table></div>\n"
}

fn row(study: &Measured, row: &Row, scale: Option<LogScale>) -> String {
    let (host, name) = (row.host, escape(row.name));
    let figures = match &row.outcome {
        Ok(figures) => figures,
        Err(missing) => {
            let reason = escape(&missing.to_string());
            return format!("<tr class='missing'><td>{host}<td>{name}<td colspan='6'>{reason}\n");
        }
    };
    let [on_host, overall] = [Some(host), None].map(|host| figures.seconds / study.best(host));
    format!(
        "<tr class='{host}{}'><td>{host}<td>{name}<td><div class='bar' style='width:{:.1}%'></div>\
         <td>{}<td>{}×<td>{}×<td>{:.0}<td>{}\n",
        if on_host <= 1.0 { " best" } else { "" },
        scale.map_or(0.0, |scale| scale.place(figures.seconds) * 100.0),
        duration(figures.seconds),
        figure(on_host),
        figure(overall),
        figures.bytes,
        figures
            .tables
            .map_or("–".into(), |tables| tables.to_string()),
    )
}
