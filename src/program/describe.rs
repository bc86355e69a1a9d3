//! What a program became, in words.

use super::command::{Command, Other};
use super::pipeline::End;
use super::spectral::Method;
use crate::fft;
use crate::runtime::{Device, Storage};

pub fn describe(device: &Device, commands: &[Command], temporaries: &[Storage]) -> String {
    let bytes: u64 = temporaries.iter().map(|storage| storage.bytes).sum();
    let mut text = format!("program on {}, with {bytes} bytes of temporaries\n", device.id());
    for (index, command) in commands.iter().enumerate() {
        text += &format!("{}. {}\n", index + 1, step(command));
        if let Some(reason) = command.obstacle.as_ref().filter(|_| index + 1 < commands.len()) {
            text += &format!("   not fused with the next: {reason}\n");
        }
    }
    text
}

fn step(command: &Command) -> String {
    let shape = command.places().last().map_or(&[][..], |place| place.layout.shape());
    match (&command.other, &command.generated) {
        (Some(Other::Whole(kernel, grid)), _) => format!("CUDA kernel {}, blocks {:?}", kernel.name(), grid.blocks),
        (Some(Other::Copy), _) => format!("copy, shape {shape:?}"),
        (Some(Other::Upload), _) => format!("copy of a snapshot, shape {shape:?}"),
        (Some(Other::Fill), _) => format!("fill, shape {shape:?}"),
        (Some(Other::Fft(spec)), _) => format!("{}, shape {shape:?}", transform(spec)),
        (Some(Other::Planned(plan)), _) => format!("{}, shape {shape:?}", transform(plan.spec())),
        (Some(Other::Spectral(spectral)), _) => {
            let spectral = spectral.lock();
            let name = |end: &End| {
                end.kernel.as_ref().map(|(generated, _)| format!("kernel {}", generated.compiled.routine.name()))
            };
            let pipeline = &spectral.pipeline;
            let parts: Vec<_> = [name(&pipeline.input), Some(transform(&pipeline.spec)), name(&pipeline.output)]
                .into_iter()
                .flatten()
                .collect();
            let method = match &spectral.method {
                Method::Banded(banded) => format!("in blocks of {} rows", banded.rows),
                Method::OnChip(_) => "as one kernel".to_owned(),
                Method::Linked(_) => "through callbacks".to_owned(),
            };
            format!("{}, {method}, shape {:?}", parts.join(" + "), pipeline.input.layout.shape())
        }
        (None, Some(generated)) => {
            let routine = &generated.compiled.routine;
            format!(
                "{} {}, shape {:?}",
                if routine.is_reduction() { "reduction" } else { "kernel" },
                routine.name(),
                generated.shape
            )
        }
        (None, None) => String::new(),
    }
}

fn transform(spec: &fft::Spec) -> String {
    format!("{}fft over axes {:?}", if spec.inverse { "inverse " } else { "" }, &spec.axes[..])
}
