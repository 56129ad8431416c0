"""The whole config file."""

from typing import Self

from pydantic import Field, model_validator

from device.door_settings import DoorSettings
from service.config.attendance import AttendanceConfig
from service.config.bench import BenchConfig
from service.config.console import ConsoleConfig
from service.config.devices import ContactsConfig, ReaderConfig, RelayConfig, check_wiring
from service.config.fleet import HomeAssistantConfig, HubConfig
from service.config.kiosk import KioskConfig
from service.config.matching import MatchingConfig
from service.config.mqtt import MqttConfig
from service.config.optics import CameraConfig, ScreenConfig
from service.config.retention import RetentionConfig
from service.config.rig import RigConfig
from service.config.section import Section
from service.config.site import ClockConfig, SiteConfig


class Config(Section):
    # The defaults skip validation, or every command would build each table's validator as it starts.
    site: SiteConfig = SiteConfig.model_construct()
    door: DoorSettings = DoorSettings.model_construct()
    mqtt: MqttConfig = MqttConfig.model_construct()
    clock: ClockConfig = ClockConfig.model_construct()
    hub: HubConfig = HubConfig.model_construct()
    console: ConsoleConfig = ConsoleConfig.model_construct()
    home_assistant: HomeAssistantConfig = HomeAssistantConfig.model_construct()
    relay: RelayConfig = RelayConfig.model_construct()
    readers: tuple[ReaderConfig, ...] = Field((), max_length=16)
    contacts: ContactsConfig = ContactsConfig.model_construct()
    matching: MatchingConfig = MatchingConfig.model_construct()
    screen: ScreenConfig = ScreenConfig.model_construct()
    camera: CameraConfig = CameraConfig.model_construct()
    kiosk: KioskConfig = KioskConfig.model_construct()
    attendance: AttendanceConfig = AttendanceConfig.model_construct()
    retention: RetentionConfig = RetentionConfig.model_construct()
    bench: BenchConfig = BenchConfig.model_construct()
    rig: RigConfig = RigConfig.model_construct()

    @model_validator(mode="after")
    def _wired_once(self) -> Self:
        check_wiring(self.relay, self.readers, self.contacts)
        return self

    @model_validator(mode="after")
    def _can_see_faces(self) -> Self:
        if self.door.mode == "card+face" and "none" in (self.screen.driver, self.camera.driver):
            raise ValueError('door.mode "card+face" needs a screen and a camera; set both, or use "card+pin"')
        return self
