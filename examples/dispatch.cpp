// A tiny emulator: translates a compute shader from its own guest memory, binds it through the plan, dispatches it
// on the first Vulkan 1.3 device and checks the result.
//
//     c++ -std=c++20 dispatch.cpp $(pkg-config --cflags --libs gcn2spv vulkan) -o dispatch
#include <gcn2spv.h>
#include <vulkan/vulkan.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

namespace {

constexpr uint64_t GUEST_BASE = 0x2'0000'0000, GUEST_SIZE = 0x10000;
constexpr uint64_t CODE = GUEST_BASE, TABLE = GUEST_BASE + 0x1000, INPUT = GUEST_BASE + 0x2000;
constexpr uint64_t OUTPUT = GUEST_BASE + 0x4010; // not aligned for every device: the module adds the remainder
constexpr uint32_t GROUPS = 4, RECORDS = 250, FACTOR = 7, UNTOUCHED = 0xDEADBEEF;

// output[i] = input[i] * s2, with both V#s in a table at s[0:1].
constexpr uint32_t SHADER[] = {
    0xC0820100,             // s_load_dwordx4 s[4:7], s[0:1], 0x0
    0xC0840104,             // s_load_dwordx4 s[8:11], s[0:1], 0x4
    0xD2320001, 0x00010C03, // v_lshl_b32 v1, s3, 6
    0x4A000101,             // v_add_i32 v0, vcc, v1, v0
    0xBF8C007F,             // s_waitcnt lgkmcnt(0)
    0xE0302000, 0x80010100, // buffer_load_dword v1, v0, s[4:7], 0 idxen
    0xBF8C0F70,             // s_waitcnt vmcnt(0)
    0xD2D20001, 0x00000501, // v_mul_lo_u32 v1, v1, s2
    0xE0702000, 0x80020100, // buffer_store_dword v1, v0, s[8:11], 0 idxen
    0xBF810000,             // s_endpgm
};
constexpr gcn2spv_register REGISTERS[] = {
    {0x2E07, 64},              // COMPUTE_NUM_THREAD_X
    {0x2E08, 1},               // COMPUTE_NUM_THREAD_Y
    {0x2E09, 1},               // COMPUTE_NUM_THREAD_Z
    {0x2E12, 0x2C0041},        // COMPUTE_PGM_RSRC1
    {0x2E13, 3 << 1 | 1 << 7}, // COMPUTE_PGM_RSRC2: three user SGPRs, then the group's number
};

gcn2spv_error error;

[[noreturn]] void stop(const std::string &cause) {
    std::fprintf(stderr, "dispatch: %s\n", cause.c_str());
    std::exit(1);
}
void check(gcn2spv_status status) {
    if (status) stop(error.message);
}
void check(VkResult result) {
    if (result < 0) stop("Vulkan failed with " + std::to_string(result));
}

// The device, with all of guest memory in one mapped buffer.
struct Host {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkPhysicalDeviceProperties properties;
    VkDevice device;
    uint32_t family = 0;
    VkBuffer buffer;
    VkDeviceMemory memory;
    char *guest;

    Host() {
        VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
        VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
        check(vkCreateInstance(&info, nullptr, &instance));
        uint32_t count = 1;
        check(vkEnumeratePhysicalDevices(instance, &count, &physical));
        if (!count) stop("there is no Vulkan device");
        vkGetPhysicalDeviceProperties(physical, &properties);
        create_device();
        map_guest_memory();
    }
    ~Host() {
        vkDestroyBuffer(device, buffer, nullptr);
        vkFreeMemory(device, memory, nullptr);
        vkDestroyDevice(device, nullptr);
        vkDestroyInstance(instance, nullptr);
    }
    uint32_t *at(uint64_t address) { return reinterpret_cast<uint32_t *>(guest + (address - GUEST_BASE)); }

    void create_device() {
        VkQueueFamilyProperties families[16];
        uint32_t count = 16;
        vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
        while (family + 1 < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)) family++;
        float priority = 1;
        VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
        VkPhysicalDeviceFeatures features{.robustBufferAccess = VK_TRUE};
        VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .pEnabledFeatures = &features};
        check(vkCreateDevice(physical, &info, nullptr, &device));
    }

    void map_guest_memory() {
        VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = GUEST_SIZE,
                                .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT};
        check(vkCreateBuffer(device, &info, nullptr, &buffer));
        VkMemoryRequirements needs;
        vkGetBufferMemoryRequirements(device, buffer, &needs);
        VkPhysicalDeviceMemoryProperties kinds;
        vkGetPhysicalDeviceMemoryProperties(physical, &kinds);
        constexpr VkMemoryPropertyFlags wanted =
            VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
        uint32_t kind = 0; // Vulkan promises that there is one
        while (!(needs.memoryTypeBits >> kind & 1) || (kinds.memoryTypes[kind].propertyFlags & wanted) != wanted)
            kind++;
        VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, kind};
        check(vkAllocateMemory(device, &allocation, nullptr, &memory));
        check(vkBindBufferMemory(device, buffer, memory, 0));
        check(vkMapMemory(device, memory, 0, GUEST_SIZE, 0, reinterpret_cast<void **>(&guest)));
        std::memset(guest, 0, GUEST_SIZE);
    }
};

size_t read_guest(void *context, uint64_t address, void *out, size_t size) {
    uint64_t offset = address - GUEST_BASE;
    if (offset >= GUEST_SIZE) return 0;
    size = std::min<uint64_t>(size, GUEST_SIZE - offset);
    std::memcpy(out, static_cast<Host *>(context)->guest + offset, size);
    return size;
}

// Made once for each module: the plan gives the layout.
struct Pipeline {
    VkDevice device;
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline pipeline;

    Pipeline(VkDevice device, const gcn2spv_translation &translation) : device(device) {
        const gcn2spv_plan &plan = *translation.plan;
        std::vector<VkDescriptorSetLayoutBinding> bindings;
        for (const gcn2spv_binding *b = plan.bindings; b < plan.bindings + plan.binding_count; b++)
            bindings.push_back(
                {b->binding, VkDescriptorType(b->descriptor_type), b->count, VK_SHADER_STAGE_COMPUTE_BIT});
        VkDescriptorSetLayoutCreateInfo set_info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                 .bindingCount = uint32_t(bindings.size()),
                                                 .pBindings = bindings.data()};
        check(vkCreateDescriptorSetLayout(device, &set_info, nullptr, &set_layout));
        VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, uint32_t(plan.push_constant_offset),
                                  plan.parameter_size};
        VkPipelineLayoutCreateInfo layout_info{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                               nullptr,
                                               0,
                                               1,
                                               &set_layout,
                                               plan.push_constant_offset >= 0,
                                               &range};
        check(vkCreatePipelineLayout(device, &layout_info, nullptr, &layout));

        VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = 4 * translation.word_count,
                                      .pCode = translation.words};
        VkShaderModule module;
        check(vkCreateShaderModule(device, &code, nullptr, &module));
        VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .layout = layout};
        info.stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                      .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                      .module = module,
                      .pName = "main"};
        check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
        vkDestroyShaderModule(device, module, nullptr);
    }
    ~Pipeline() {
        vkDestroyPipeline(device, pipeline, nullptr);
        vkDestroyPipelineLayout(device, layout, nullptr);
        vkDestroyDescriptorSetLayout(device, set_layout, nullptr);
    }
};

void write_descriptors(Host &host, VkDescriptorSet set, const gcn2spv_resources &resources) {
    for (const gcn2spv_descriptor *d = resources.descriptors; d < resources.descriptors + resources.descriptor_count;
         d++) {
        uint64_t offset = d->address - GUEST_BASE;
        if (d->binding->source > GCN2SPV_SOURCE_POINTER || d->is_null || offset >= GUEST_SIZE)
            stop("this example binds only buffers that lie in guest memory");
        VkDescriptorBufferInfo range{host.buffer, offset, std::min(d->size, GUEST_SIZE - offset)};
        VkWriteDescriptorSet write{
            VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,        nullptr, set,   d->binding->binding, d->element, 1,
            VkDescriptorType(d->binding->descriptor_type), nullptr, &range};
        vkUpdateDescriptorSets(host.device, 1, &write, 0, nullptr);
    }
}

// Done for each dispatch: the evaluated resources give the descriptors and the push constants.
void dispatch(Host &host, const Pipeline &pipeline, const gcn2spv_plan &plan, const gcn2spv_resources &resources) {
    VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 16}, {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 16}};
    VkDescriptorPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 2, sizes};
    VkDescriptorPool pool;
    check(vkCreateDescriptorPool(host.device, &pool_info, nullptr, &pool));
    VkDescriptorSetAllocateInfo set_info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1,
                                         &pipeline.set_layout};
    VkDescriptorSet set;
    check(vkAllocateDescriptorSets(host.device, &set_info, &set));
    write_descriptors(host, set, resources);

    VkCommandPoolCreateInfo commands_info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, host.family};
    VkCommandPool command_pool;
    check(vkCreateCommandPool(host.device, &commands_info, nullptr, &command_pool));
    VkCommandBufferAllocateInfo buffer_info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, command_pool,
                                            VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer commands;
    check(vkAllocateCommandBuffers(host.device, &buffer_info, &commands));
    VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(vkBeginCommandBuffer(commands, &begin));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout, 0, 1, &set, 0, nullptr);
    if (plan.push_constant_offset >= 0)
        vkCmdPushConstants(commands, pipeline.layout, VK_SHADER_STAGE_COMPUTE_BIT, uint32_t(plan.push_constant_offset),
                           plan.parameter_size, resources.parameters);
    vkCmdDispatch(commands, GROUPS, 1, 1);
    VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                            VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                         nullptr, 0, nullptr);
    check(vkEndCommandBuffer(commands));

    VkQueue queue;
    vkGetDeviceQueue(host.device, host.family, 0, &queue);
    VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    check(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    check(vkQueueWaitIdle(queue));
    vkDestroyCommandPool(host.device, command_pool, nullptr);
    vkDestroyDescriptorPool(host.device, pool, nullptr);
}

// What the game does: describe two arrays of words, and fill them.
void prepare_guest(Host &host, uint64_t output, uint32_t records) {
    uint32_t *table = host.at(TABLE);
    for (uint64_t address : {INPUT, output})
        for (uint32_t word : {uint32_t(address), uint32_t(address >> 32) | 4 << 16, records, 0x27FACu}) *table++ = word;
    for (uint32_t i = 0; i < 64 * GROUPS; i++) {
        host.at(INPUT)[i] = i * i;
        host.at(output)[i] = UNTOUCHED;
    }
}

} // namespace

int main() {
    if (gcn2spv_interface_version() != GCN2SPV_INTERFACE_VERSION)
        stop("libgcn2spv is not the one that this was built for");
    Host host;
    const VkPhysicalDeviceLimits &limits = host.properties.limits;
    std::string options = "preset=portable features= vulkan=1.3";
    options += " storage_buffer_alignment=" + std::to_string(limits.minStorageBufferOffsetAlignment);
    options += " uniform_buffer_alignment=" + std::to_string(limits.minUniformBufferOffsetAlignment);
    gcn2spv_translator *translator;
    gcn2spv_evaluator *evaluator;
    check(gcn2spv_translator_create(options.c_str(), nullptr, &translator, &error));
    check(gcn2spv_evaluator_create(&evaluator, &error));

    std::memcpy(host.at(CODE), SHADER, sizeof SHADER);
    prepare_guest(host, OUTPUT, RECORDS);
    const uint32_t user_data[] = {uint32_t(TABLE), uint32_t(TABLE >> 32), FACTOR};
    gcn2spv_shader shader{GCN2SPV_STAGE_CS, {CODE, user_data, 3, REGISTERS, std::size(REGISTERS), read_guest, &host}};
    const gcn2spv_translation *translation;
    check(gcn2spv_translate(translator, &shader, &translation, &error));
    for (size_t i = 0; i < translation->note_count; i++) std::printf("note: %s\n", translation->notes[i].text);
    Pipeline pipeline(host.device, *translation);

    // The second dispatch moves and shrinks the output. The same module serves, since neither is in its key.
    for (auto [output, records] : {std::pair{OUTPUT, RECORDS}, std::pair{OUTPUT + 0x1004, RECORDS / 2}}) {
        prepare_guest(host, output, records);
        gcn2spv_resources resources;
        check(gcn2spv_evaluate(evaluator, translation->plan, &shader.state, &resources, &error));
        if (!resources.fits) stop("the module does not fit this dispatch");
        dispatch(host, pipeline, *translation->plan, resources);
        for (uint32_t i = 0; i < 64 * GROUPS; i++)
            if (host.at(output)[i] != (i < records ? i * i * FACTOR : UNTOUCHED))
                stop("wrong word " + std::to_string(i));
        std::printf("%u words are right on %s\n", records, host.properties.deviceName);
    }
    gcn2spv_translation_destroy(translation);
    gcn2spv_evaluator_destroy(evaluator);
    gcn2spv_translator_destroy(translator);
}
