//! dEQP's `.qpa` log: an XML document for each case, between marker lines.

use crate::Result;
use crate::exit::Failure;
use crate::wording::printable;
use quick_xml::escape::escape;
use std::fs::File;
use std::io::Write;
use std::path::Path;

pub struct Log<'a> {
    path: &'a Path,
    file: File,
}

impl<'a> Log<'a> {
    pub fn create(path: &'a Path) -> Result<Self> {
        let mut log = Self { path, file: File::create(path).map_err(Failure::writing(path))? };
        log.write(&format!("#sessionInfo releaseName cts-gen-{}\n#beginSession\n", env!("CARGO_PKG_VERSION")))?;
        Ok(log)
    }

    pub fn record(&mut self, name: &str, status: &str, reason: &str, texts: &[String]) -> Result<()> {
        let texts: String = texts.iter().map(|text| format!(" <Text>{}</Text>\n", xml(text))).collect();
        self.write(&format!(
            "\n#beginTestCaseResult {name}\n<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
             <TestCaseResult Version=\"0.3.4\" CasePath=\"{}\" CaseType=\"SelfValidate\">\n\
             {texts} <Result StatusCode=\"{status}\">{}</Result>\n</TestCaseResult>\n\n#endTestCaseResult\n",
            xml(name),
            xml(reason),
        ))
    }

    pub fn finish(mut self) -> Result<()> {
        self.write("\n#endSession\n")
    }

    fn write(&mut self, text: &str) -> Result<()> {
        self.file.write_all(text.as_bytes()).map_err(Failure::writing(self.path))
    }
}

/// `#` is escaped too, so that nothing a driver prints can pass for a marker.
fn xml(text: &str) -> String {
    escape(printable(text)).replace('#', "&#35;")
}
