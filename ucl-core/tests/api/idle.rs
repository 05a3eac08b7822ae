//! The smallest whole backend. It runs nothing, and its binary is the code that it was given.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Once};
use std::time::Duration;

use ucl::backend::{
    self, Access, Binary, Command, Dialect, MemoryKind, Options, Paused, Target, Unit,
};
use ucl::{Device, DeviceInfo, Error, ErrorKind, Resources, Result, Settings, Signature};

pub static LAUNCHES: AtomicUsize = AtomicUsize::new(0);

/// The backend, and each of its objects but the device and the kernel.
pub struct Idle;

struct IdleDevice(DeviceInfo, Target);

struct IdleKernel {
    local_memory: usize,
}

fn refuse<T>() -> Result<T> {
    Err(Error::new(ErrorKind::Unsupported, "the idle backend cannot do that"))
}

impl backend::Backend for Idle {
    fn name(&self) -> &str {
        "idle"
    }

    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        let mut info = DeviceInfo::default();
        (info.id, info.name) = ("idle:0".into(), "Idler".into());
        (info.total_memory, info.max_allocation, info.max_local_memory) = (1 << 30, 1 << 30, 4096);
        (info.max_block_items, info.max_block, info.max_grid) = (256, [256; 3], [1 << 20; 3]);
        (info.compute_units, info.warp_width, info.sub_group_width) = (1, 1, 1);
        Ok(vec![info])
    }

    fn open(&self, index: usize, _threads: usize) -> Result<Arc<dyn backend::Device>> {
        Ok(Arc::new(IdleDevice(self.devices()?.remove(index), Target::new(Dialect::OpenCl))))
    }
}

impl backend::Device for IdleDevice {
    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    fn free_memory(&self) -> Result<Option<u64>> {
        Ok(None)
    }

    fn compiler(&self) -> &dyn backend::Compiler {
        self
    }

    unsafe fn load(&self, _: &Binary) -> Result<Arc<dyn backend::Program>> {
        Ok(Arc::new(Idle))
    }

    unsafe fn load_foreign(
        &self,
        _: backend::Foreign<'_>,
    ) -> Result<(Arc<dyn backend::Program>, Binary)> {
        Ok((Arc::new(Idle), Binary::default()))
    }

    fn allocate(&self, _: MemoryKind, _: Access, _: usize) -> Result<Arc<dyn backend::Buffer>> {
        Ok(Arc::new(Idle))
    }

    unsafe fn pin(&self, _: *mut u8, _: usize) -> Result<Arc<dyn backend::Buffer>> {
        refuse()
    }

    unsafe fn wrap_buffer(&self, _: usize, _: usize) -> Result<Arc<dyn backend::Buffer>> {
        refuse()
    }

    fn queue(&self, _: bool) -> Result<Arc<dyn backend::Queue>> {
        Ok(Arc::new(Idle))
    }
}

impl backend::Compiler for IdleDevice {
    fn target(&self) -> &Target {
        &self.1
    }

    fn identity(&self) -> Result<String> {
        Ok("idle".into())
    }

    unsafe fn compile(&self, unit: Unit<'_>, _: &Options) -> Result<Binary> {
        let Unit::Portable(translation) = unit else { return refuse() };
        let mut binary = Binary::default();
        binary.code = translation.code.clone().into();
        binary.signatures = translation.kernels.clone();
        Ok(binary)
    }
}

impl backend::Program for Idle {
    fn kernel(&self, signature: &Signature) -> Result<Arc<dyn backend::Kernel>> {
        Ok(Arc::new(IdleKernel { local_memory: if signature.name == "tiled" { 64 } else { 0 } }))
    }
}

impl backend::Kernel for IdleKernel {
    fn resources(&self) -> Resources {
        let mut resources = Resources::default();
        (resources.largest_block, resources.local_memory) = (256, self.local_memory);
        resources
    }
}

impl backend::Buffer for Idle {
    fn handle(&self) -> usize {
        4096
    }

    unsafe fn map(&self, _: bool) -> Result<*mut u8> {
        refuse()
    }
}

impl backend::Queue for Idle {
    unsafe fn submit(&self, command: &Command<'_>) -> Result<()> {
        if let Command::Launch(launch) = command {
            launch.with_pointers(|_| LAUNCHES.fetch_add(1, Ordering::Relaxed));
        }
        Ok(())
    }

    fn record(&self, _: bool) -> Result<Arc<dyn backend::Event>> {
        Ok(Arc::new(Idle))
    }

    fn wait_for(&self, _: &Arc<dyn backend::Event>) -> Result<bool> {
        Ok(true)
    }

    unsafe fn pause(&self, _: Paused) -> Result<()> {
        refuse()
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

impl backend::Event for Idle {
    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn since(&self, _: &dyn backend::Event) -> Result<Duration> {
        Ok(Duration::ZERO)
    }
}

pub fn open(settings: Settings) -> Device {
    static REGISTERED: Once = Once::new();
    // SAFETY: the host never reaches its memory, and nothing runs.
    REGISTERED.call_once(|| unsafe { ucl::register(Idle) }.unwrap());
    ucl::open_with("idle:0", settings).unwrap()
}
