"""How long lavapipe takes to compile our compute modules, against a peer's for the same shaders.

Only shaders in the independent lane model count, since that is the one that the peers have.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from statistics import median

from corpus import ROOT, load, manifest
from peer import run_peer
from state import complete_state

import gcn2spv
from gcn2spv.modding.interface import read_interface

_OPTIONS = gcn2spv.Options(subgroup_size=8)


def report(args: argparse.Namespace) -> None:
    if not args.peer:
        print("skipped: it needs the modules of a --peer")
        return
    for title, shaders in (("corpus", map(load, manifest(args.only))), ("captures", _captures(args.only))):
        pairs = [pair for shader in shaders if shader.stage == "cs" and (pair := _measure(shader, args))]
        if pairs:
            ours, theirs = map(sum, zip(*pairs, strict=True))
            ratios = f"total {ours / theirs:.2f}×, median {median(a / b for a, b in pairs):.2f}×"
            print(
                f"{title}: {len(pairs)} shaders, ours {ours:.0f} ms, the peer's {theirs:.0f} ms: {ratios}", flush=True
            )


def _captures(only: str) -> Iterator[gcn2spv.Shader]:
    for path in sorted(ROOT.glob("tests/captures/kernels/*.json")):
        if only in path.name:
            yield gcn2spv.load(path)


def _measure(shader: gcn2spv.Shader, args: argparse.Namespace) -> tuple[float, float] | None:
    try:
        state = complete_state(shader)
        ours = gcn2spv.translate(state.shader, _OPTIONS)
    except gcn2spv.Error:
        return None
    theirs = run_peer(args.peer, state, _OPTIONS.subgroup_size)
    if ours.lane_model != "independent" or theirs is None:
        return None
    rounds = [(_milliseconds(ours.spirv), _milliseconds(theirs[1])) for _ in range(args.rounds)]
    our_time, their_time = map(min, zip(*rounds, strict=True))
    if not our_time:
        print(f"left out: lavapipe failed on our module for {shader.name}")
    return (our_time, their_time) if our_time and their_time else None


def _milliseconds(spirv: bytes) -> float:
    """In a process of its own, so that nothing is cached. 0 if the driver fails."""
    environment = os.environ | {"MESA_SHADER_CACHE_DISABLE": "true"}
    done = subprocess.run([sys.executable, __file__], input=spirv, capture_output=True, env=environment)
    return 0 if done.returncode else float(done.stdout)


def _compile(spirv: bytes) -> float:
    """CPU milliseconds from the words to the end of a dispatch of no groups, at which lavapipe generates code."""
    import vulkan as vk

    application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 3, 0))
    instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
    adapters = vk.vkEnumeratePhysicalDevices(instance)
    adapter = next(one for one in adapters if "llvmpipe" in vk.vkGetPhysicalDeviceProperties(one).deviceName)
    queues = [vk.VkDeviceQueueCreateInfo(pQueuePriorities=[1.0])]
    device = vk.vkCreateDevice(adapter, vk.VkDeviceCreateInfo(pQueueCreateInfos=queues), None)
    queue, compute = vk.vkGetDeviceQueue(device, 0, 0), vk.VK_SHADER_STAGE_COMPUTE_BIT

    bindings = [
        vk.VkDescriptorSetLayoutBinding(
            binding, getattr(vk, f"VK_DESCRIPTOR_TYPE_{resource.descriptor_type.upper()}"), resource.elements, compute
        )
        for (_, binding), resource in read_interface(spirv).resources.items()
    ]
    sets = [
        vk.vkCreateDescriptorSetLayout(device, vk.VkDescriptorSetLayoutCreateInfo(pBindings=bindings or None), None)
    ]
    ranges = [vk.VkPushConstantRange(compute, 0, 128)]
    layout_info = vk.VkPipelineLayoutCreateInfo(pSetLayouts=sets, pPushConstantRanges=ranges)
    layout = vk.vkCreatePipelineLayout(device, layout_info, None)
    pool = vk.vkCreateCommandPool(device, vk.VkCommandPoolCreateInfo(), None)
    commands = vk.vkAllocateCommandBuffers(
        device, vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
    )

    start = time.process_time()
    module = vk.vkCreateShaderModule(device, vk.VkShaderModuleCreateInfo(codeSize=len(spirv), pCode=spirv), None)
    stage = vk.VkPipelineShaderStageCreateInfo(stage=compute, module=module, pName="main")
    pipeline_info = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
    pipeline = vk.vkCreateComputePipelines(device, None, 1, [pipeline_info], None)[0]
    vk.vkBeginCommandBuffer(commands[0], vk.VkCommandBufferBeginInfo())
    vk.vkCmdBindPipeline(commands[0], vk.VK_PIPELINE_BIND_POINT_COMPUTE, pipeline)
    vk.vkCmdDispatch(commands[0], 0, 0, 0)
    vk.vkEndCommandBuffer(commands[0])
    vk.vkQueueSubmit(queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[commands[0]])], None)
    vk.vkQueueWaitIdle(queue)
    return 1000 * (time.process_time() - start)


if __name__ == "__main__":
    print(_compile(sys.stdin.buffer.read()))
