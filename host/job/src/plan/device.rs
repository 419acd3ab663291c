//! Whether a device is what a job asks for.

use kernjob_expr::Result;
use kernjob_protocol::DeviceInfo;

use crate::manifest::{Device, DeviceType, Expression};
use crate::{Frame, Names, Problems};

impl Names<'_> {
    /// Why the device `info`, whose values these names have, does not meet `wanted` or the matrix's
    /// `where`; nothing if it does.
    pub fn shortcoming(
        &self,
        wanted: Option<&Device>,
        info: &DeviceInfo,
    ) -> Result<Option<String>> {
        if let Some(wanted) = wanted {
            if let Some(kind) = wanted
                .r#type
                .filter(|&kind| kind != DeviceType::Default && kind.word() != info.kind())
            {
                return Ok(Some(format!("is not of type {}", kind.word())));
            }
            let parts = [
                ("platform", &wanted.platform, info.platform_name()),
                ("name", &wanted.name, info.name()),
                ("vendor", &wanted.vendor, info.device.text("vendor")),
            ];
            for (key, part, actual) in parts {
                let part = part.as_ref().map_or(Ok(String::new()), |part| part.render(self))?;
                if !actual.to_lowercase().contains(&part.to_lowercase()) {
                    return Ok(Some(format!("has no `{part}` in its {key}")));
                }
            }
            for extension in &wanted.extensions.0 {
                let extension = extension.render(self)?;
                // An empty one lets a matrix ask for an extension in some cases only.
                if !extension.is_empty() && !info.device.has("extensions", &extension) {
                    return Ok(Some(format!("lacks {extension}")));
                }
            }
        }
        for condition in self.conditions(wanted) {
            if !condition.holds(self)? {
                let place = self.case.job.files.excerpt(condition.span);
                return Ok(Some(format!("does not meet `{}`", &place.text[place.range])));
            }
        }
        Ok(None)
    }

    fn conditions<'d>(
        &'d self,
        wanted: Option<&'d Device>,
    ) -> impl Iterator<Item = &'d Expression> {
        wanted
            .and_then(|wanted| wanted.r#where.as_ref())
            .into_iter()
            .chain(&self.case.manifest().matrix.condition)
    }
}

pub(super) fn validate(names: &Names<'_>, problems: &mut Problems) {
    let tables = names.case.manifest().devices.values().map(|wanted| Some(&wanted.value));
    for wanted in tables.chain([None]) {
        problems.keep(
            Frame::new(names).check_names(names.conditions(wanted).map(|condition| &condition.0)),
        );
    }
}
